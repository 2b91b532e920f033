"""The events that every agent's transcript becomes, the failures and fixes in them, and the digest."""
