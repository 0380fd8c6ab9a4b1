"""What every layer shares: errors, times, paths and the plainest types. It imports nothing else of vibemem."""
