"""The step from a run to what its report says: tables, sentences and the choice of charts."""
