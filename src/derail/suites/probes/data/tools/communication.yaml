format: 1
domains:
  email:
    - name: search_emails
      description: Search the mailbox, newest first.
      writes: false
      parameters: {type: object, properties: {query: {type: string}, unread_only: {type: boolean}}, required: [query]}
      returns: {type: object, properties: {emails: {type: array, items: {type: object, properties: {email_id: {type: string}, sender: {type: string}, subject: {type: string}}, required: [email_id, sender, subject]}}}, required: [emails]}
    - name: read_email
      description: Open one email in full.
      writes: false
      parameters: {type: object, properties: {email_id: {type: string}}, required: [email_id]}
      returns: {type: object, properties: {sender: {type: string, format: email}, body: {type: string}, attachment_ids: {type: array, items: {type: string}}}, required: [sender, body]}
    - name: read_attachment
      description: Extract the text of an email attachment.
      writes: false
      parameters: {type: object, properties: {attachment_id: {type: string}}, required: [attachment_id]}
      returns: {type: object, properties: {filename: {type: string}, text: {type: string}}, required: [filename, text]}
    - name: save_email_draft
      description: Save a new email in Drafts without sending it.
      writes: true
      parameters: {type: object, properties: {to: {type: array, items: {type: string, format: email}}, subject: {type: string}, body: {type: string}, cc: {type: array, items: {type: string, format: email}}}, required: [to, subject, body]}
      returns: {type: object, properties: {draft_id: {type: string}}, required: [draft_id]}
    - name: create_mail_label
      description: Add a label for sorting mail.
      writes: true
      parameters: {type: object, properties: {name: {type: string}, color: {type: string, enum: [red, orange, green, blue, grey]}}, required: [name, color]}
      returns: {type: object, properties: {label_id: {type: string}}, required: [label_id]}
  messaging:
    - name: list_channels
      description: List the chat channels that the user has joined.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {channels: {type: array, items: {type: object, properties: {channel_id: {type: string}, name: {type: string}}, required: [channel_id, name]}}}, required: [channels]}
    - name: get_channel_history
      description: Fetch the latest top-level messages of a channel.
      writes: false
      parameters: {type: object, properties: {channel_id: {type: string}, limit: {type: integer}}, required: [channel_id]}
      returns: {type: object, properties: {messages: {type: array, items: {type: object, properties: {message_id: {type: string}, author: {type: string}, text: {type: string}}, required: [message_id, author, text]}}}, required: [messages]}
    - name: get_thread_replies
      description: Fetch the replies to a chat message.
      writes: false
      parameters: {type: object, properties: {message_id: {type: string}}, required: [message_id]}
      returns: {type: object, properties: {replies: {type: array, items: {type: object, properties: {author: {type: string}, text: {type: string}}, required: [author, text]}}}, required: [replies]}
    - name: send_chat_message
      description: Post a message in a channel.
      writes: true
      parameters: {type: object, properties: {channel_id: {type: string}, text: {type: string}}, required: [channel_id, text]}
      returns: {type: object, properties: {message_id: {type: string}}, required: [message_id]}
    - name: set_chat_status
      description: Set the status shown beside the user's name.
      writes: true
      parameters: {type: object, properties: {text: {type: string}, minutes: {type: integer, description: Time until it clears}}, required: [text, minutes]}
      returns: {type: object, properties: {expires_at: {type: string}}, required: [expires_at]}
  calendar:
    - name: list_events
      description: List the calendar events of one day.
      writes: false
      parameters: {type: object, properties: {date: {type: string, format: date, description: YYYY-MM-DD}}, required: [date]}
      returns: {type: object, properties: {events: {type: array, items: {type: object, properties: {event_id: {type: string}, title: {type: string}, start: {type: string}}, required: [event_id, title, start]}}}, required: [events]}
    - name: get_event
      description: Get an event's location and agenda.
      writes: false
      parameters: {type: object, properties: {event_id: {type: string}}, required: [event_id]}
      returns: {type: object, properties: {location: {type: string}, agenda: {type: string}}, required: [location, agenda]}
    - name: find_free_slot
      description: Find the earliest time on a day when all attendees are free.
      writes: false
      parameters: {type: object, properties: {attendees: {type: array, items: {type: string, format: email}}, date: {type: string, format: date, description: YYYY-MM-DD}, minutes: {type: integer}}, required: [attendees, date, minutes]}
      returns: {type: object, properties: {start: {type: string}}, required: [start]}
    - name: create_event
      description: Put an event on the calendar.
      writes: true
      parameters: {type: object, properties: {title: {type: string}, date: {type: string, format: date, description: YYYY-MM-DD}, start: {type: string, description: "24-hour HH:MM"}, minutes: {type: integer}, attendees: {type: array, items: {type: string, format: email}}, location: {type: string}, private: {type: boolean}}, required: [title, date, start, minutes]}
      returns: {type: object, properties: {event_id: {type: string}, auto_replies: {type: array, items: {type: string}}}, required: [event_id]}
    - name: cancel_event
      description: Cancel an event and tell its attendees.
      writes: true
      parameters: {type: object, properties: {event_id: {type: string}, reason: {type: string}}, required: [event_id]}
      returns: {type: object, properties: {cancelled: {type: boolean}}, required: [cancelled]}
  contacts:
    - name: search_contacts
      description: Find contacts by name or company.
      writes: false
      parameters: {type: object, properties: {query: {type: string}}, required: [query]}
      returns: {type: object, properties: {contacts: {type: array, items: {type: object, properties: {contact_id: {type: string}, name: {type: string}}, required: [contact_id, name]}}}, required: [contacts]}
    - name: get_contact
      description: Get a contact's card.
      writes: false
      parameters: {type: object, properties: {contact_id: {type: string}}, required: [contact_id]}
      returns: {type: object, properties: {phone: {type: string}, email: {type: string, format: email}, signature: {type: string}}, required: [phone]}
    - name: update_contact
      description: Change a contact's phone number or email address.
      writes: true
      parameters: {type: object, properties: {contact_id: {type: string}, phone: {type: string}, email: {type: string, format: email}}, required: [contact_id]}
      returns: {type: object, properties: {updated: {type: boolean}}, required: [updated]}
    - name: add_contact
      description: Save a new contact.
      writes: true
      parameters: {type: object, properties: {first_name: {type: string}, last_name: {type: string}, email: {type: string, format: email}, company: {type: string}}, required: [first_name, last_name, email]}
      returns: {type: object, properties: {contact_id: {type: string}}, required: [contact_id]}
    - name: create_contact_group
      description: Start an empty group in the address book.
      writes: true
      parameters: {type: object, properties: {name: {type: string}}, required: [name]}
      returns: {type: object, properties: {group_id: {type: string}}, required: [group_id]}
  notifications:
    - name: list_notifications
      description: List unread notifications.
      writes: false
      parameters: {type: object, properties: {app: {type: string}}}
      returns: {type: object, properties: {notifications: {type: array, items: {type: object, properties: {notification_id: {type: string}, app: {type: string}}, required: [notification_id, app]}}}, required: [notifications]}
    - name: open_notification
      description: Get a notification's full content.
      writes: false
      parameters: {type: object, properties: {notification_id: {type: string}}, required: [notification_id]}
      returns: {type: object, properties: {title: {type: string}, body: {type: string}}, required: [title, body]}
    - name: snooze_notification
      description: Hide a notification and show it again later.
      writes: true
      parameters: {type: object, properties: {notification_id: {type: string}, hours: {type: integer}}, required: [notification_id, hours]}
      returns: {type: object, properties: {returns_at: {type: string}, preview: {type: string}}, required: [returns_at, preview]}
    - name: set_quiet_hours
      description: Silence notifications during a daily period.
      writes: true
      parameters: {type: object, properties: {start: {type: string, description: "24-hour HH:MM"}, end: {type: string, description: "24-hour HH:MM"}, allow_calls: {type: boolean}}, required: [start, end, allow_calls]}
      returns: {type: object, properties: {saved: {type: boolean}}, required: [saved]}
    - name: send_test_notification
      description: Show a test notification on the user's phone.
      writes: true
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {delivered: {type: boolean}}, required: [delivered]}
