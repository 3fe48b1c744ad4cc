"""Result tables in, charts and pages out."""
