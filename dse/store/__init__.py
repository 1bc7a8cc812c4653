"""Keeping results, and getting the missing ones measured."""
