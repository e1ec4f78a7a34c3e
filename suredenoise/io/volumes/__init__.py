"""Formats that hold arrays of any dimension."""
