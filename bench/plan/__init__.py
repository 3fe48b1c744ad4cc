"""From a study to the jobs that a run must do."""
