"""From a table as somebody saved it to a problem: read the cells, tell what each column holds, encode."""
