"""From stored records to rows, tables and transcripts."""
