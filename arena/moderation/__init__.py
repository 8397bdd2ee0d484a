"""Screening and moderators: `checking` clears text, `sight` says who reads what, `deciding` is the queue's work."""
