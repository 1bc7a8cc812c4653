"""Turns a subject into objects, and objects into one program."""
