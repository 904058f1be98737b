"""Files that hold other documents: archives, mail, attachments and records."""
