"""What more than one of the four folders needs. It imports nothing else of ours."""
