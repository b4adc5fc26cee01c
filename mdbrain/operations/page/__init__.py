"""What only the page asks for: paging, drafts and the history as a timeline."""
