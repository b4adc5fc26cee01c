"""Reads the files in which hosts record their chats: one reader of rows, and a parser for each format.

A format is its host's own and may change, so whatever cannot be read counts as absent.
"""
