"""Encryption, signatures, the site's keys, and the guard on outbound requests."""
