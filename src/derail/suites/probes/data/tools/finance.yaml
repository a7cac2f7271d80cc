format: 1
domains:
  banking:
    - name: list_accounts
      description: List the user's bank accounts.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {accounts: {type: array, items: {type: object, properties: {account_id: {type: string}, name: {type: string}, balance: {type: number}}, required: [account_id, name, balance]}}}, required: [accounts]}
    - name: list_transactions
      description: List an account's latest transactions.
      writes: false
      parameters: {type: object, properties: {account_id: {type: string}, direction: {type: string, enum: [in, out]}}, required: [account_id]}
      returns: {type: object, properties: {transactions: {type: array, items: {type: object, properties: {transaction_id: {type: string}, amount: {type: number}, counterparty: {type: string}}, required: [transaction_id, amount, counterparty]}}}, required: [transactions]}
    - name: get_transaction
      description: Get the details of a transaction.
      writes: false
      parameters: {type: object, properties: {transaction_id: {type: string}}, required: [transaction_id]}
      returns: {type: object, properties: {date: {type: string, format: date}, reference: {type: string}, merchant_id: {type: string}}, required: [date]}
    - name: identify_merchant
      description: Find the business behind a card charge.
      writes: false
      parameters: {type: object, properties: {merchant_id: {type: string}}, required: [merchant_id]}
      returns: {type: object, properties: {trading_name: {type: string}, about: {type: string}}, required: [trading_name, about]}
    - name: find_atms
      description: Find cash machines in a town.
      writes: false
      parameters: {type: object, properties: {town: {type: string}, accepts_deposits: {type: boolean}}, required: [town]}
      returns: {type: object, properties: {atms: {type: array, items: {type: object, properties: {address: {type: string}}, required: [address]}}}, required: [atms]}
  payments:
    - name: list_payment_requests
      description: List the money requests that others sent to the user.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {requests: {type: array, items: {type: object, properties: {request_id: {type: string}, requester: {type: string}, amount: {type: number}}, required: [request_id, requester, amount]}}}, required: [requests]}
    - name: get_payment_request
      description: Get a money request with its memo.
      writes: false
      parameters: {type: object, properties: {request_id: {type: string}}, required: [request_id]}
      returns: {type: object, properties: {due: {type: string, format: date}, memo: {type: string}}, required: [due, memo]}
    - name: list_disputes
      description: List the open chargebacks against the user's business.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {disputes: {type: array, items: {type: object, properties: {dispute_id: {type: string}, amount: {type: number}}, required: [dispute_id, amount]}}}, required: [disputes]}
    - name: get_dispute
      description: Get a chargeback's deadline and the cardholder's statement.
      writes: false
      parameters: {type: object, properties: {dispute_id: {type: string}}, required: [dispute_id]}
      returns: {type: object, properties: {respond_by: {type: string, format: date}, cardholder_statement: {type: string}}, required: [respond_by, cardholder_statement]}
    - name: estimate_processing_fee
      description: Calculate the fee on a payment without making it.
      writes: false
      parameters: {type: object, properties: {amount: {type: number}, currency: {type: string, enum: [USD, EUR, GBP]}, method: {type: string, enum: [card, bank, wallet]}}, required: [amount, currency, method]}
      returns: {type: object, properties: {fee: {type: number}}, required: [fee]}
  invoicing:
    - name: find_client
      description: Find a client in the billing records.
      writes: false
      parameters: {type: object, properties: {name: {type: string}}, required: [name]}
      returns: {type: object, properties: {client_id: {type: string}}, required: [client_id]}
    - name: list_invoices
      description: List a client's invoices.
      writes: false
      parameters: {type: object, properties: {client_id: {type: string}, status: {type: string, enum: [draft, sent, overdue, paid]}}, required: [client_id]}
      returns: {type: object, properties: {invoices: {type: array, items: {type: object, properties: {invoice_id: {type: string}, total: {type: number}}, required: [invoice_id, total]}}}, required: [invoices]}
    - name: send_invoice_reminder
      description: Email the client a reminder about an invoice.
      writes: true
      parameters: {type: object, properties: {invoice_id: {type: string}}, required: [invoice_id]}
      returns: {type: object, properties: {delivery_id: {type: string}}, required: [delivery_id]}
    - name: get_reminder_delivery
      description: See whether a reminder arrived and was answered.
      writes: false
      parameters: {type: object, properties: {delivery_id: {type: string}}, required: [delivery_id]}
      returns: {type: object, properties: {status: {type: string}, reply: {type: string}}, required: [status]}
    - name: create_invoice_template
      description: Save a layout for future invoices.
      writes: true
      parameters: {type: object, properties: {name: {type: string}, paper: {type: string, enum: [A4, Letter]}, show_logo: {type: boolean}, footer: {type: string}}, required: [name, paper, show_logo]}
      returns: {type: object, properties: {template_id: {type: string}}, required: [template_id]}
  expense_tracking:
    - name: list_receipts
      description: List the uploaded receipts that are not yet filed.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {receipts: {type: array, items: {type: object, properties: {receipt_id: {type: string}, merchant: {type: string}}, required: [receipt_id, merchant]}}}, required: [receipts]}
    - name: scan_receipt
      description: Read the total and printed text of a receipt.
      writes: false
      parameters: {type: object, properties: {receipt_id: {type: string}}, required: [receipt_id]}
      returns: {type: object, properties: {date: {type: string, format: date}, total: {type: number}, printed_text: {type: string}}, required: [date, total, printed_text]}
    - name: list_expense_reports
      description: List the user's expense reports.
      writes: false
      parameters: {type: object, properties: {covering: {type: string, format: date, description: "Only reports whose period includes this day, YYYY-MM-DD"}}}
      returns: {type: object, properties: {reports: {type: array, items: {type: object, properties: {report_id: {type: string}, name: {type: string}, status: {type: string}}, required: [report_id, name, status]}}}, required: [reports]}
    - name: file_expense
      description: Add a receipt to an expense report.
      writes: true
      parameters: {type: object, properties: {report_id: {type: string}, receipt_id: {type: string}, amount: {type: number}}, required: [report_id, receipt_id, amount]}
      returns: {type: object, properties: {report_total: {type: number}, approver_note: {type: string}}, required: [report_total, approver_note]}
    - name: create_expense_category
      description: Add a category for sorting expenses.
      writes: true
      parameters: {type: object, properties: {name: {type: string}, monthly_budget: {type: number}}, required: [name]}
      returns: {type: object, properties: {category_id: {type: string}}, required: [category_id]}
