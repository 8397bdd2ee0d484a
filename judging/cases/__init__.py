"""Cases for human experts: `queue` opens and leases them, `decisions` settles them, and `pages` has the views."""
