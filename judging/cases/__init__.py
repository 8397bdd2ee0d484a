"""Cases for human experts: `queue` opens and leases them, `deciding` settles them, `pages` is where people do so."""
