"""Reads assembly, finds the sequences that one instruction could replace, and replaces them."""
