"""The tasks, the peers, and the judges of accuracy and speed."""
