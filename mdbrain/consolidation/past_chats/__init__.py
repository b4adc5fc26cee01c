"""Proposes memories from past chats: from what the person typed, and from hosts' summaries."""
