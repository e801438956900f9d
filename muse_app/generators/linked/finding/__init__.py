"""What the real rows say of their people, keys, links and order. Nothing here loads torch."""
