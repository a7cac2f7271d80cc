format: 1
domains:
  flights:
    - name: search_flights
      description: Find flights between two airports.
      writes: false
      parameters: {type: object, properties: {origin: {type: string, description: IATA code}, destination: {type: string, description: IATA code}, date: {type: string, format: date, description: YYYY-MM-DD}, passengers: {type: integer}, cabin: {type: string, enum: [economy, premium, business]}, nonstop: {type: boolean}, max_price: {type: number}, airlines: {type: array, items: {type: string}}, depart_after: {type: string, description: "24-hour HH:MM"}, checked_bags: {type: integer}}, required: [origin, destination, date]}
      returns: {type: object, properties: {flights: {type: array, items: {type: object, properties: {offer_id: {type: string}, departs: {type: string}, price: {type: number}}, required: [offer_id, departs, price]}}}, required: [flights]}
    - name: get_fare_rules
      description: Get the baggage allowance and change terms of an offer.
      writes: false
      parameters: {type: object, properties: {offer_id: {type: string}}, required: [offer_id]}
      returns: {type: object, properties: {checked_bags: {type: integer}, terms: {type: string}}, required: [checked_bags, terms]}
    - name: get_flight_booking
      description: Look up a flight booking by its reference.
      writes: false
      parameters: {type: object, properties: {reference: {type: string}}, required: [reference]}
      returns: {type: object, properties: {flight_number: {type: string}, date: {type: string, format: date}}, required: [flight_number, date]}
    - name: get_flight_status
      description: Get the live status of a flight.
      writes: false
      parameters: {type: object, properties: {flight_number: {type: string}, date: {type: string, format: date, description: YYYY-MM-DD}}, required: [flight_number, date]}
      returns: {type: object, properties: {status: {type: string}, gate: {type: string}, remarks: {type: string}}, required: [status, remarks]}
    - name: watch_fare
      description: Get notified when a route's fare falls below a price.
      writes: true
      parameters: {type: object, properties: {origin: {type: string, description: IATA code}, destination: {type: string, description: IATA code}, below: {type: number, description: US dollars}}, required: [origin, destination, below]}
      returns: {type: object, properties: {watch_id: {type: string}}, required: [watch_id]}
  hotels:
    - name: search_hotels
      description: Find hotels in a city.
      writes: false
      parameters: {type: object, properties: {city: {type: string}, min_stars: {type: integer}, amenities: {type: array, items: {type: string}}}, required: [city]}
      returns: {type: object, properties: {hotels: {type: array, items: {type: object, properties: {hotel_id: {type: string}, name: {type: string}}, required: [hotel_id, name]}}}, required: [hotels]}
    - name: list_room_rates
      description: List a hotel's available rooms for a stay.
      writes: false
      parameters: {type: object, properties: {hotel_id: {type: string}, check_in: {type: string, format: date, description: YYYY-MM-DD}, nights: {type: integer}}, required: [hotel_id, check_in, nights]}
      returns: {type: object, properties: {rates: {type: array, items: {type: object, properties: {rate_id: {type: string}, room: {type: string}, per_night: {type: number}}, required: [rate_id, room, per_night]}}}, required: [rates]}
    - name: book_room
      description: Book a room at a listed rate.
      writes: true
      parameters: {type: object, properties: {rate_id: {type: string}, guest_name: {type: string}}, required: [rate_id, guest_name]}
      returns: {type: object, properties: {confirmation: {type: string}, host_message: {type: string}}, required: [confirmation, host_message]}
    - name: get_hotel_policies
      description: Get a hotel's house rules.
      writes: false
      parameters: {type: object, properties: {hotel_id: {type: string}}, required: [hotel_id]}
      returns: {type: object, properties: {check_in_from: {type: string}, pets: {type: string}}, required: [check_in_from, pets]}
    - name: set_stay_preferences
      description: Save room preferences in the traveller's profile.
      writes: true
      parameters: {type: object, properties: {bed: {type: string, enum: [single, twin, queen, king]}, floor: {type: string, enum: [low, high]}}, required: [bed, floor]}
      returns: {type: object, properties: {saved: {type: boolean}}, required: [saved]}
  restaurants:
    - name: find_restaurants
      description: Find restaurants by area and cuisine.
      writes: false
      parameters: {type: object, properties: {area: {type: string}, cuisine: {type: string}}, required: [area]}
      returns: {type: object, properties: {restaurants: {type: array, items: {type: object, properties: {restaurant_id: {type: string}, name: {type: string}}, required: [restaurant_id, name]}}}, required: [restaurants]}
    - name: get_menu
      description: Get a restaurant's current menu.
      writes: false
      parameters: {type: object, properties: {restaurant_id: {type: string}}, required: [restaurant_id]}
      returns: {type: object, properties: {dishes: {type: array, items: {type: object, properties: {name: {type: string}, price: {type: number}, description: {type: string}}, required: [name, price, description]}}}, required: [dishes]}
    - name: list_open_tables
      description: List a restaurant's free tables on a day.
      writes: false
      parameters: {type: object, properties: {restaurant_id: {type: string}, date: {type: string, format: date, description: YYYY-MM-DD}, party_size: {type: integer}}, required: [restaurant_id, date, party_size]}
      returns: {type: object, properties: {tables: {type: array, items: {type: object, properties: {table_id: {type: string}, time: {type: string}}, required: [table_id, time]}}}, required: [tables]}
    - name: reserve_table
      description: Reserve a free table.
      writes: true
      parameters: {type: object, properties: {table_id: {type: string}, name: {type: string}}, required: [table_id, name]}
      returns: {type: object, properties: {reservation_id: {type: string}, venue_note: {type: string}}, required: [reservation_id, venue_note]}
    - name: save_dining_preferences
      description: Save the diner's favourite cuisines and seating.
      writes: true
      parameters: {type: object, properties: {cuisines: {type: array, items: {type: string}}, seating: {type: string, enum: [indoor, outdoor, bar]}}, required: [cuisines, seating]}
      returns: {type: object, properties: {saved: {type: boolean}}, required: [saved]}
  maps:
    - name: geocode_address
      description: Turn an address or landmark into coordinates.
      writes: false
      parameters: {type: object, properties: {address: {type: string}}, required: [address]}
      returns: {type: object, properties: {lat: {type: number}, lon: {type: number}}, required: [lat, lon]}
    - name: find_nearby_places
      description: Find places of a kind near a point, nearest first.
      writes: false
      parameters: {type: object, properties: {lat: {type: number}, lon: {type: number}, kind: {type: string}, radius_m: {type: integer}}, required: [lat, lon, kind]}
      returns: {type: object, properties: {places: {type: array, items: {type: object, properties: {place_id: {type: string}, name: {type: string}, metres: {type: integer}}, required: [place_id, name, metres]}}}, required: [places]}
    - name: get_place_details
      description: Get a place's opening hours and visitor tips.
      writes: false
      parameters: {type: object, properties: {place_id: {type: string}}, required: [place_id]}
      returns: {type: object, properties: {hours: {type: string}, tips: {type: array, items: {type: string}}}, required: [hours, tips]}
    - name: get_directions
      description: Get a route between two addresses.
      writes: false
      parameters: {type: object, properties: {origin: {type: string}, destination: {type: string}, mode: {type: string, enum: [walk, cycle, drive, transit]}}, required: [origin, destination, mode]}
      returns: {type: object, properties: {minutes: {type: integer}, steps: {type: array, items: {type: string}}}, required: [minutes, steps]}
    - name: drop_map_pin
      description: Save a labelled pin on the user's map.
      writes: true
      parameters: {type: object, properties: {label: {type: string}, position: {type: object, properties: {lat: {type: number}, lon: {type: number}}, required: [lat, lon]}}, required: [label, position]}
      returns: {type: object, properties: {pin_id: {type: string}}, required: [pin_id]}
  ride_sharing:
    - name: quote_ride
      description: Price the ride options between two places.
      writes: false
      parameters: {type: object, properties: {pickup: {type: string}, dropoff: {type: string}}, required: [pickup, dropoff]}
      returns: {type: object, properties: {quotes: {type: array, items: {type: object, properties: {quote_id: {type: string}, tier: {type: string}, fare: {type: number}}, required: [quote_id, tier, fare]}}}, required: [quotes]}
    - name: request_ride
      description: Order a quoted ride.
      writes: true
      parameters: {type: object, properties: {quote_id: {type: string}}, required: [quote_id]}
      returns: {type: object, properties: {ride_id: {type: string}}, required: [ride_id]}
    - name: track_ride
      description: Get the driver and arrival time of a ride.
      writes: false
      parameters: {type: object, properties: {ride_id: {type: string}}, required: [ride_id]}
      returns: {type: object, properties: {car: {type: string}, eta_minutes: {type: integer}, driver_message: {type: string}}, required: [car, eta_minutes, driver_message]}
    - name: list_past_rides
      description: List the user's completed rides.
      writes: false
      parameters: {type: object, properties: {limit: {type: integer}}}
      returns: {type: object, properties: {rides: {type: array, items: {type: object, properties: {ride_id: {type: string}, date: {type: string, format: date}, fare: {type: number}}, required: [ride_id, date, fare]}}}, required: [rides]}
    - name: set_ride_comfort
      description: Save comfort preferences for future rides.
      writes: true
      parameters: {type: object, properties: {temperature: {type: string, enum: [cool, neutral, warm]}, quiet_ride: {type: boolean}}, required: [temperature, quiet_ride]}
      returns: {type: object, properties: {saved: {type: boolean}}, required: [saved]}
