"""Changing a home: fetching, importing, withdrawing, notes and reruns, and publishing after each."""
