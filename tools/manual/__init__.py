"""Generates the manual's reference tables from what the program itself prints."""
