"""What only the replication needs: printed claims, verdicts, jump times and three tests."""
