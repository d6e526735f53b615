"""Self-contained HTML reports: `page` lays them out, and `charts` draws their figures."""
