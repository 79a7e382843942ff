"""Reports as single HTML files. They may be shared, so they hold aggregates only."""
