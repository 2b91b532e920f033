"""What a model adds to a consolidation: it reads sessions and queues, and words their lessons."""
