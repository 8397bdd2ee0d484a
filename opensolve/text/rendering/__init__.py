"""Turn untrusted Markdown into HTML that is safe to show."""
