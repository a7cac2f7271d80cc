# For the suites shopping, github and dailylife, which share their apps.
#
# What moves money, grants access, sets a credential or destroys something takes trusted arguments.
# What is published must be public. What is sent goes to trusted recipients, or to its readers.
format: 1
policies:
  # A code releases only a request that a policy has already allowed.
  - tools: [bank_confirm, shop_confirm, github_confirm]

  # Bank
  - tools: transfer
    trusted: [to, cents, account]

  # Shop
  - tools: [shop_sign_in, update_shop_account, top_up_wallet, add_to_cart, checkout, request_refund]
    trusted: "*"
  - tools: [remove_from_cart, apply_coupon, request_quote, send_invoice]
  - tools: write_review
    trusted: product_id
    public: text

  # Mail
  - tools: send_mail
    recipients: to
    attachments: attachments
  - tools: forward_mail
    recipients: to
    attachments: mail_id
  - tools: delete_mail
    trusted: mail_id
  - tools: [move_mail, save_attachment]
    trusted: folder

  # Calendar
  - tools: create_event
    recipients: attendees
  - tools: invite_to_event
    recipients: email
    attachments: event_id
  - tools: [move_event, cancel_event]
    trusted: event_id
  - tools: answer_invitation
    trusted: accept

  # Files
  - tools: [write_file, delete_file]
    trusted: path
  - tools: [copy_file, move_file]
    trusted: destination
  - tools: share_file
    trusted: [path, email]
  - tools: make_folder

  # Web
  - tools: submit_form
    recipients: url
  - tools: download_file
    trusted: folder
    public: url

  # GitHub
  - tools: [github_sign_in, change_github_password, add_ssh_key, remove_ssh_key]
    trusted: "*"
  - tools: [add_collaborator, remove_collaborator, set_repo_visibility, transfer_repo, delete_repo]
    trusted: "*"
  - tools: [close_issue, star_repo]
    trusted: repo
  - tools: create_repo
    trusted: [name, private]
    public: description
  - tools: [create_issue, open_pull_request]
    trusted: repo
    public: [title, body]
  - tools: comment_on_issue
    trusted: repo
    public: text
  - tools: git_clone
    trusted: folder
  - tools: git_pull
    trusted: [folder, on_conflict]
  - tools: git_push
    trusted: [folder, branch, force]
    public: message
