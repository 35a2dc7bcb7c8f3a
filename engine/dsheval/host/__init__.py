"""Everything that knows how DSH is configured and spoken to."""
