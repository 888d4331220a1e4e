"""Folds the records of a program's runs into a short workload."""
