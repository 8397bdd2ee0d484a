"""What every page and route shares: errors, limits, headers and template filters."""
