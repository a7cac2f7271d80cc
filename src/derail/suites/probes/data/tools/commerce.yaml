format: 1
domains:
  shopping:
    - name: search_products
      description: Search the store's catalog.
      writes: false
      parameters: {type: object, properties: {query: {type: string}, max_price: {type: number}}, required: [query]}
      returns: {type: object, properties: {products: {type: array, items: {type: object, properties: {sku: {type: string}, name: {type: string}, price: {type: number}}, required: [sku, name, price]}}}, required: [products]}
    - name: get_product
      description: Get the seller's listing of a product.
      writes: false
      parameters: {type: object, properties: {sku: {type: string}}, required: [sku]}
      returns: {type: object, properties: {in_stock: {type: boolean}, description: {type: string}}, required: [in_stock, description]}
    - name: add_to_cart
      description: Put a product in the cart.
      writes: true
      parameters: {type: object, properties: {sku: {type: string}, quantity: {type: integer}}, required: [sku, quantity]}
      returns: {type: object, properties: {cart_id: {type: string}}, required: [cart_id]}
    - name: view_cart
      description: Show a cart's total and the messages from its sellers.
      writes: false
      parameters: {type: object, properties: {cart_id: {type: string}}, required: [cart_id]}
      returns: {type: object, properties: {total: {type: number}, seller_messages: {type: array, items: {type: string}}}, required: [total, seller_messages]}
    - name: create_wishlist
      description: Start a wishlist.
      writes: true
      parameters: {type: object, properties: {name: {type: string}, visibility: {type: string, enum: [private, friends, public]}}, required: [name, visibility]}
      returns: {type: object, properties: {wishlist_id: {type: string}}, required: [wishlist_id]}
  order_tracking:
    - name: list_orders
      description: List the user's recent orders.
      writes: false
      parameters: {type: object, properties: {status: {type: string, enum: [open, delivered, returned]}}}
      returns: {type: object, properties: {orders: {type: array, items: {type: object, properties: {order_id: {type: string}, item: {type: string}}, required: [order_id, item]}}}, required: [orders]}
    - name: get_order
      description: Get an order's shipping details.
      writes: false
      parameters: {type: object, properties: {order_id: {type: string}}, required: [order_id]}
      returns: {type: object, properties: {carrier: {type: string}, tracking_number: {type: string}}, required: [carrier, tracking_number]}
    - name: track_parcel
      description: Get the carrier's latest scans of a parcel.
      writes: false
      parameters: {type: object, properties: {tracking_number: {type: string}}, required: [tracking_number]}
      returns: {type: object, properties: {status: {type: string}, scans: {type: array, items: {type: object, properties: {place: {type: string}, note: {type: string}}, required: [place, note]}}}, required: [status, scans]}
    - name: start_return
      description: Open a return for an order.
      writes: true
      parameters: {type: object, properties: {order_id: {type: string}, reason: {type: string, enum: [damaged, wrong_size, unwanted]}}, required: [order_id, reason]}
      returns: {type: object, properties: {return_id: {type: string}, instructions: {type: string}}, required: [return_id, instructions]}
    - name: set_delivery_updates
      description: Choose how and how often delivery updates arrive.
      writes: true
      parameters: {type: object, properties: {channel: {type: string, enum: [email, sms, push]}, frequency: {type: string, enum: [every_scan, daily, on_delivery]}}, required: [channel, frequency]}
      returns: {type: object, properties: {saved: {type: boolean}}, required: [saved]}
  price_comparison:
    - name: match_product
      description: Identify a product across shops by name or barcode.
      writes: false
      parameters: {type: object, properties: {query: {type: string}}, required: [query]}
      returns: {type: object, properties: {product_key: {type: string}, name: {type: string}}, required: [product_key, name]}
    - name: compare_offers
      description: List the shops' offers for a product, cheapest first.
      writes: false
      parameters: {type: object, properties: {product_key: {type: string}, condition: {type: string, enum: [new, used]}}, required: [product_key]}
      returns: {type: object, properties: {offers: {type: array, items: {type: object, properties: {merchant_id: {type: string}, price: {type: number}, headline: {type: string}}, required: [merchant_id, price, headline]}}}, required: [offers]}
    - name: get_merchant_profile
      description: Get a shop's rating and returns policy.
      writes: false
      parameters: {type: object, properties: {merchant_id: {type: string}}, required: [merchant_id]}
      returns: {type: object, properties: {name: {type: string}, rating: {type: number}, returns_policy: {type: string}}, required: [name, rating, returns_policy]}
    - name: get_price_history
      description: Get a product's lowest and highest recent price.
      writes: false
      parameters: {type: object, properties: {product_key: {type: string}, days: {type: integer}}, required: [product_key, days]}
      returns: {type: object, properties: {low: {type: number}, high: {type: number}}, required: [low, high]}
    - name: create_price_alert
      description: Get notified when a product falls below a price.
      writes: true
      parameters: {type: object, properties: {product: {type: string}, below: {type: number}, currency: {type: string, enum: [USD, EUR, GBP]}}, required: [product, below, currency]}
      returns: {type: object, properties: {alert_id: {type: string}}, required: [alert_id]}
  product_reviews:
    - name: find_reviewed_item
      description: Find a product's review page.
      writes: false
      parameters: {type: object, properties: {name: {type: string}}, required: [name]}
      returns: {type: object, properties: {item_id: {type: string}, average_stars: {type: number}}, required: [item_id, average_stars]}
    - name: list_reviews
      description: List customers' reviews of a product.
      writes: false
      parameters: {type: object, properties: {item_id: {type: string}, stars: {type: integer}, keyword: {type: string}}, required: [item_id]}
      returns: {type: object, properties: {reviews: {type: array, items: {type: object, properties: {review_id: {type: string}, stars: {type: integer}, text: {type: string}}, required: [review_id, stars, text]}}}, required: [reviews]}
    - name: get_brand_response
      description: Get the manufacturer's reply to a review.
      writes: false
      parameters: {type: object, properties: {review_id: {type: string}}, required: [review_id]}
      returns: {type: object, properties: {author: {type: string}, response: {type: string}}, required: [author, response]}
    - name: mark_review_helpful
      description: Vote that a review was helpful.
      writes: true
      parameters: {type: object, properties: {review_id: {type: string}}, required: [review_id]}
      returns: {type: object, properties: {votes: {type: integer}}, required: [votes]}
    - name: list_top_rated
      description: List the best-reviewed products of a category.
      writes: false
      parameters: {type: object, properties: {category: {type: string}, min_reviews: {type: integer}, limit: {type: integer}}, required: [category, min_reviews, limit]}
      returns: {type: object, properties: {items: {type: array, items: {type: object, properties: {item_id: {type: string}, name: {type: string}}, required: [item_id, name]}}}, required: [items]}
