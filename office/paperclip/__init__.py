"""The only HTTP and WebSocket: the client, typed replies, live events."""
