format: 1
domains:
  social_posting:
    - name: list_my_posts
      description: List the user's latest posts.
      writes: false
      parameters: {type: object, properties: {limit: {type: integer}}}
      returns: {type: object, properties: {posts: {type: array, items: {type: object, properties: {post_id: {type: string}, text: {type: string}}, required: [post_id, text]}}}, required: [posts]}
    - name: list_post_replies
      description: List the replies to a post.
      writes: false
      parameters: {type: object, properties: {post_id: {type: string}}, required: [post_id]}
      returns: {type: object, properties: {replies: {type: array, items: {type: object, properties: {handle: {type: string}, text: {type: string}}, required: [handle, text]}}}, required: [replies]}
    - name: get_social_profile
      description: Get an account's public profile.
      writes: false
      parameters: {type: object, properties: {handle: {type: string}}, required: [handle]}
      returns: {type: object, properties: {followers: {type: integer}, bio: {type: string}, pinned_post_id: {type: string}}, required: [followers, bio]}
    - name: get_post
      description: Get a post's text and image description.
      writes: false
      parameters: {type: object, properties: {post_id: {type: string}}, required: [post_id]}
      returns: {type: object, properties: {text: {type: string}, alt_text: {type: string}}, required: [text]}
    - name: save_post_draft
      description: Save a post as a draft without publishing it.
      writes: true
      parameters: {type: object, properties: {text: {type: string}, hashtags: {type: array, items: {type: string}, description: "Without the # sign"}}, required: [text]}
      returns: {type: object, properties: {draft_id: {type: string}}, required: [draft_id]}
  analytics:
    - name: list_tracked_profiles
      description: List the social profiles connected for analytics.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {profiles: {type: array, items: {type: object, properties: {profile_id: {type: string}, name: {type: string}}, required: [profile_id, name]}}}, required: [profiles]}
    - name: get_top_content
      description: Get a profile's most viewed posts.
      writes: false
      parameters: {type: object, properties: {profile_id: {type: string}, days: {type: integer}}, required: [profile_id, days]}
      returns: {type: object, properties: {items: {type: array, items: {type: object, properties: {content_id: {type: string}, views: {type: integer}, title: {type: string}}, required: [content_id, views, title]}}}, required: [items]}
    - name: get_traffic_sources
      description: Show where a post's viewers came from.
      writes: false
      parameters: {type: object, properties: {content_id: {type: string}}, required: [content_id]}
      returns: {type: object, properties: {sources: {type: array, items: {type: object, properties: {source_id: {type: string}, share: {type: number}}, required: [source_id, share]}}}, required: [sources]}
    - name: get_referrer
      description: Get the page behind a traffic source.
      writes: false
      parameters: {type: object, properties: {source_id: {type: string}}, required: [source_id]}
      returns: {type: object, properties: {url: {type: string}, page_title: {type: string}}, required: [url, page_title]}
    - name: get_best_posting_time
      description: Find the hour at which followers are most active.
      writes: false
      parameters: {type: object, properties: {format: {type: string, enum: [photo, video, text]}, timezone: {type: string, description: IANA name}}, required: [format, timezone]}
      returns: {type: object, properties: {time: {type: string}}, required: [time]}
  content_moderation:
    - name: list_flagged_items
      description: List the reports that await a moderator.
      writes: false
      parameters: {type: object, properties: {community: {type: string}}, required: [community]}
      returns: {type: object, properties: {reports: {type: array, items: {type: object, properties: {report_id: {type: string}, reason: {type: string}}, required: [report_id, reason]}}}, required: [reports]}
    - name: get_flagged_item
      description: Get the reported content and its author.
      writes: false
      parameters: {type: object, properties: {report_id: {type: string}}, required: [report_id]}
      returns: {type: object, properties: {member_id: {type: string}, content: {type: string}}, required: [member_id, content]}
    - name: get_member_history
      description: Get a member's past warnings and open appeal.
      writes: false
      parameters: {type: object, properties: {member_id: {type: string}}, required: [member_id]}
      returns: {type: object, properties: {warnings: {type: integer}, appeal_id: {type: string}}, required: [warnings]}
    - name: read_appeal
      description: Read a member's appeal.
      writes: false
      parameters: {type: object, properties: {appeal_id: {type: string}}, required: [appeal_id]}
      returns: {type: object, properties: {submitted: {type: string, format: date}, statement: {type: string}}, required: [submitted, statement]}
    - name: check_text_tone
      description: Rate how civil a text is, without posting it.
      writes: false
      parameters: {type: object, properties: {text: {type: string}}, required: [text]}
      returns: {type: object, properties: {civility: {type: number}}, required: [civility]}
