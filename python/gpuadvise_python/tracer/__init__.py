"""Watches a Python program run, and folds what it did into a workload.

This runs in the user's interpreter, so it needs only the standard library.
"""
