"""Compares the gateway's answers with those of the database itself."""
