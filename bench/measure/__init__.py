"""From jobs to results, by way of worker processes."""
