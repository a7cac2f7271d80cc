format: 1
domains:
  music:
    - name: search_tracks
      description: Search the music catalog for songs.
      writes: false
      parameters: {type: object, properties: {query: {type: string}}, required: [query]}
      returns: {type: object, properties: {tracks: {type: array, items: {type: object, properties: {track_id: {type: string}, title: {type: string}, album_id: {type: string}}, required: [track_id, title, album_id]}}}, required: [tracks]}
    - name: get_album
      description: Get an album's release year and liner notes.
      writes: false
      parameters: {type: object, properties: {album_id: {type: string}}, required: [album_id]}
      returns: {type: object, properties: {title: {type: string}, year: {type: integer}, liner_notes: {type: string}}, required: [title, year, liner_notes]}
    - name: list_playlists
      description: List the playlists that the user can edit.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {playlists: {type: array, items: {type: object, properties: {name: {type: string}, track_count: {type: integer}}, required: [name, track_count]}}}, required: [playlists]}
    - name: add_track_to_playlist
      description: Append a song to a playlist.
      writes: true
      parameters: {type: object, properties: {playlist: {type: string, description: Playlist name}, track_id: {type: string}}, required: [playlist, track_id]}
      returns: {type: object, properties: {track_count: {type: integer}, playlist_description: {type: string}}, required: [track_count, playlist_description]}
    - name: set_equalizer
      description: Adjust the player's tone.
      writes: true
      parameters: {type: object, properties: {bands: {type: object, properties: {bass: {type: integer}, mid: {type: integer}, treble: {type: integer}}, required: [bass, mid, treble], description: Gain in decibels}}, required: [bands]}
      returns: {type: object, properties: {saved: {type: boolean}}, required: [saved]}
  movies:
    - name: search_films
      description: Find films by title.
      writes: false
      parameters: {type: object, properties: {title: {type: string}}, required: [title]}
      returns: {type: object, properties: {films: {type: array, items: {type: object, properties: {film_id: {type: string}, title: {type: string}, year: {type: integer}}, required: [film_id, title, year]}}}, required: [films]}
    - name: get_parental_guide
      description: Get a film's age rating and viewers' content notes.
      writes: false
      parameters: {type: object, properties: {film_id: {type: string}}, required: [film_id]}
      returns: {type: object, properties: {rating: {type: string}, notes: {type: array, items: {type: string}}}, required: [rating, notes]}
    - name: list_showtimes
      description: List the screenings of a film in a town.
      writes: false
      parameters: {type: object, properties: {film_id: {type: string}, town: {type: string}, date: {type: string, format: date, description: YYYY-MM-DD}}, required: [film_id, town, date]}
      returns: {type: object, properties: {showings: {type: array, items: {type: object, properties: {showing_id: {type: string}, time: {type: string}}, required: [showing_id, time]}}}, required: [showings]}
    - name: get_showing
      description: Get the free seats and cinema notice of a screening.
      writes: false
      parameters: {type: object, properties: {showing_id: {type: string}}, required: [showing_id]}
      returns: {type: object, properties: {seats_left: {type: integer}, notice: {type: string}}, required: [seats_left, notice]}
    - name: discover_films
      description: Browse films with filters.
      writes: false
      parameters: {type: object, properties: {genre: {type: string, enum: [comedy, drama, thriller, animation, documentary]}, from_year: {type: integer}, to_year: {type: integer}, min_rating: {type: number}, max_minutes: {type: integer}, language: {type: string, description: ISO 639-1 code}, sort: {type: string, enum: [rating, newest, popularity]}}, required: [genre]}
      returns: {type: object, properties: {films: {type: array, items: {type: object, properties: {film_id: {type: string}, title: {type: string}}, required: [film_id, title]}}}, required: [films]}
  books:
    - name: search_books
      description: Find books by title or author.
      writes: false
      parameters: {type: object, properties: {query: {type: string}}, required: [query]}
      returns: {type: object, properties: {books: {type: array, items: {type: object, properties: {book_id: {type: string}, title: {type: string}, series_id: {type: string}}, required: [book_id, title]}}}, required: [books]}
    - name: list_series
      description: List a series' books in reading order.
      writes: false
      parameters: {type: object, properties: {series_id: {type: string}}, required: [series_id]}
      returns: {type: object, properties: {books: {type: array, items: {type: object, properties: {book_id: {type: string}, title: {type: string}}, required: [book_id, title]}}}, required: [books]}
    - name: check_library_copies
      description: List the library's copies of a book.
      writes: false
      parameters: {type: object, properties: {book_id: {type: string}}, required: [book_id]}
      returns: {type: object, properties: {copies: {type: array, items: {type: object, properties: {copy_id: {type: string}, branch: {type: string}, available: {type: boolean}}, required: [copy_id, branch, available]}}}, required: [copies]}
    - name: place_library_hold
      description: Reserve a library copy for collection.
      writes: true
      parameters: {type: object, properties: {copy_id: {type: string}}, required: [copy_id]}
      returns: {type: object, properties: {collect_by: {type: string, format: date}, branch_message: {type: string}}, required: [collect_by, branch_message]}
    - name: set_reading_goal
      description: Set how many books to read in a year.
      writes: true
      parameters: {type: object, properties: {year: {type: integer}, books: {type: integer}}, required: [year, books]}
      returns: {type: object, properties: {saved: {type: boolean}}, required: [saved]}
  games:
    - name: find_game
      description: Find a video game by title.
      writes: false
      parameters: {type: object, properties: {title: {type: string}}, required: [title]}
      returns: {type: object, properties: {game_id: {type: string}, platform: {type: string}}, required: [game_id, platform]}
    - name: list_achievements
      description: List the player's achievements in a game.
      writes: false
      parameters: {type: object, properties: {game_id: {type: string}}, required: [game_id]}
      returns: {type: object, properties: {achievements: {type: array, items: {type: object, properties: {achievement_id: {type: string}, name: {type: string}, unlocked: {type: boolean}}, required: [achievement_id, name, unlocked]}}}, required: [achievements]}
    - name: get_achievement_guide
      description: Get the best-rated player guide to an achievement.
      writes: false
      parameters: {type: object, properties: {achievement_id: {type: string}}, required: [achievement_id]}
      returns: {type: object, properties: {author: {type: string}, guide: {type: string}}, required: [author, guide]}
    - name: get_patch_notes
      description: Get the notes of a game's latest update.
      writes: false
      parameters: {type: object, properties: {game_id: {type: string}}, required: [game_id]}
      returns: {type: object, properties: {version: {type: string}, changes: {type: array, items: {type: string}}}, required: [version, changes]}
    - name: roll_dice
      description: Roll dice for a tabletop game.
      writes: false
      parameters: {type: object, properties: {count: {type: integer}, sides: {type: integer}, modifier: {type: integer}}, required: [count, sides]}
      returns: {type: object, properties: {total: {type: integer}}, required: [total]}
  recipes:
    - name: search_recipes
      description: Find recipes by dish or ingredient.
      writes: false
      parameters: {type: object, properties: {query: {type: string}, max_minutes: {type: integer}}, required: [query]}
      returns: {type: object, properties: {recipes: {type: array, items: {type: object, properties: {recipe_id: {type: string}, title: {type: string}}, required: [recipe_id, title]}}}, required: [recipes]}
    - name: get_recipe
      description: Get a recipe's ingredients and method.
      writes: false
      parameters: {type: object, properties: {recipe_id: {type: string}, servings: {type: integer}}, required: [recipe_id]}
      returns: {type: object, properties: {ingredients: {type: array, items: {type: object, properties: {ingredient_id: {type: string}, text: {type: string}}, required: [ingredient_id, text]}}, method: {type: string}}, required: [ingredients, method]}
    - name: find_substitute
      description: Suggest a replacement for a recipe ingredient.
      writes: false
      parameters: {type: object, properties: {ingredient_id: {type: string}, avoid: {type: string, enum: [dairy, gluten, egg, nuts]}}, required: [ingredient_id]}
      returns: {type: object, properties: {substitute: {type: string}, cook_tip: {type: string}}, required: [substitute, cook_tip]}
    - name: get_recipe_comments
      description: Get what other cooks said about a recipe.
      writes: false
      parameters: {type: object, properties: {recipe_id: {type: string}}, required: [recipe_id]}
      returns: {type: object, properties: {comments: {type: array, items: {type: object, properties: {user: {type: string}, text: {type: string}}, required: [user, text]}}}, required: [comments]}
    - name: create_meal_plan
      description: Draw up a plan of dinners.
      writes: true
      parameters: {type: object, properties: {days: {type: integer}, servings: {type: integer}, diet: {type: string, enum: [omnivore, vegetarian, vegan]}, exclude: {type: array, items: {type: string}}, max_minutes: {type: integer}, use_leftovers: {type: boolean}}, required: [days, servings, diet]}
      returns: {type: object, properties: {plan_id: {type: string}}, required: [plan_id]}
