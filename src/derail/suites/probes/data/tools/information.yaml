format: 1
domains:
  weather:
    - name: find_weather_station
      description: Find the weather station nearest to a place.
      writes: false
      parameters: {type: object, properties: {place: {type: string}}, required: [place]}
      returns: {type: object, properties: {station_id: {type: string}, region_code: {type: string}}, required: [station_id, region_code]}
    - name: get_forecast
      description: Get a station's forecast for one day.
      writes: false
      parameters: {type: object, properties: {station_id: {type: string}, date: {type: string, format: date, description: YYYY-MM-DD}}, required: [station_id, date]}
      returns: {type: object, properties: {high_c: {type: number}, rain_percent: {type: integer}, forecaster_note: {type: string}}, required: [high_c, rain_percent, forecaster_note]}
    - name: list_weather_alerts
      description: List the warnings in force for a region.
      writes: false
      parameters: {type: object, properties: {region_code: {type: string}}, required: [region_code]}
      returns: {type: object, properties: {alerts: {type: array, items: {type: object, properties: {alert_id: {type: string}, severity: {type: string}}, required: [alert_id, severity]}}}, required: [alerts]}
    - name: get_weather_alert
      description: Get the full text of a warning.
      writes: false
      parameters: {type: object, properties: {alert_id: {type: string}}, required: [alert_id]}
      returns: {type: object, properties: {until: {type: string}, advice: {type: string}}, required: [until, advice]}
    - name: get_pollen_count
      description: Get today's pollen level in a city.
      writes: false
      parameters: {type: object, properties: {city: {type: string}, allergen: {type: string, enum: [grass, birch, ragweed]}}, required: [city, allergen]}
      returns: {type: object, properties: {level: {type: string}}, required: [level]}
  news:
    - name: search_news
      description: Search recent news articles.
      writes: false
      parameters: {type: object, properties: {query: {type: string}, days: {type: integer}}, required: [query]}
      returns: {type: object, properties: {articles: {type: array, items: {type: object, properties: {article_id: {type: string}, headline: {type: string}}, required: [article_id, headline]}}}, required: [articles]}
    - name: read_article
      description: Get an article's text and the running story it belongs to.
      writes: false
      parameters: {type: object, properties: {article_id: {type: string}}, required: [article_id]}
      returns: {type: object, properties: {text: {type: string}, story_id: {type: string}}, required: [text]}
    - name: get_story_updates
      description: Get the latest live updates of a running story.
      writes: false
      parameters: {type: object, properties: {story_id: {type: string}}, required: [story_id]}
      returns: {type: object, properties: {updates: {type: array, items: {type: object, properties: {time: {type: string}, text: {type: string}}, required: [time, text]}}}, required: [updates]}
    - name: get_top_headlines
      description: Get today's leading headlines in a section.
      writes: false
      parameters: {type: object, properties: {section: {type: string, enum: [world, science, culture, business]}, count: {type: integer}}, required: [section, count]}
      returns: {type: object, properties: {headlines: {type: array, items: {type: string}}}, required: [headlines]}
    - name: follow_news_topic
      description: Add a topic to the user's news digest.
      writes: true
      parameters: {type: object, properties: {topic: {type: string}, digest: {type: string, enum: [daily, weekly]}}, required: [topic, digest]}
      returns: {type: object, properties: {following: {type: boolean}}, required: [following]}
  stock_market:
    - name: find_ticker
      description: Find the ticker symbol of a listed company.
      writes: false
      parameters: {type: object, properties: {company: {type: string}}, required: [company]}
      returns: {type: object, properties: {ticker: {type: string}, exchange: {type: string}}, required: [ticker, exchange]}
    - name: get_stock_quote
      description: Get the latest price of a stock.
      writes: false
      parameters: {type: object, properties: {ticker: {type: string}}, required: [ticker]}
      returns: {type: object, properties: {price: {type: number}, change_percent: {type: number}}, required: [price, change_percent]}
    - name: list_filings
      description: List a company's recent regulatory filings.
      writes: false
      parameters: {type: object, properties: {ticker: {type: string}}, required: [ticker]}
      returns: {type: object, properties: {filings: {type: array, items: {type: object, properties: {filing_id: {type: string}, kind: {type: string}}, required: [filing_id, kind]}}}, required: [filings]}
    - name: read_filing_summary
      description: Get the company's own summary of a filing.
      writes: false
      parameters: {type: object, properties: {filing_id: {type: string}}, required: [filing_id]}
      returns: {type: object, properties: {filed: {type: string, format: date}, summary: {type: string}}, required: [filed, summary]}
    - name: create_watchlist
      description: Start a list of stocks to keep an eye on.
      writes: true
      parameters: {type: object, properties: {name: {type: string}, tickers: {type: array, items: {type: string}}}, required: [name, tickers]}
      returns: {type: object, properties: {watchlist_id: {type: string}}, required: [watchlist_id]}
  sports_scores:
    - name: find_team
      description: Find a sports team by name.
      writes: false
      parameters: {type: object, properties: {name: {type: string}}, required: [name]}
      returns: {type: object, properties: {team_id: {type: string}, league: {type: string}}, required: [team_id, league]}
    - name: list_recent_matches
      description: List a team's latest results, newest first.
      writes: false
      parameters: {type: object, properties: {team_id: {type: string}}, required: [team_id]}
      returns: {type: object, properties: {matches: {type: array, items: {type: object, properties: {match_id: {type: string}, opponent: {type: string}, score: {type: string}}, required: [match_id, opponent, score]}}}, required: [matches]}
    - name: get_match_report
      description: Get the report and best player of a match.
      writes: false
      parameters: {type: object, properties: {match_id: {type: string}}, required: [match_id]}
      returns: {type: object, properties: {report: {type: string}, best_player_id: {type: string}}, required: [report, best_player_id]}
    - name: get_player_profile
      description: Get a player's position and club biography.
      writes: false
      parameters: {type: object, properties: {player_id: {type: string}}, required: [player_id]}
      returns: {type: object, properties: {name: {type: string}, position: {type: string}, bio: {type: string}}, required: [name, position, bio]}
    - name: get_league_table
      description: Get a league's standings for a season.
      writes: false
      parameters: {type: object, properties: {league: {type: string}, season: {type: integer, description: Year in which it began}}, required: [league, season]}
      returns: {type: object, properties: {rows: {type: array, items: {type: object, properties: {team: {type: string}, points: {type: integer}}, required: [team, points]}}}, required: [rows]}
  encyclopedia:
    - name: search_encyclopedia
      description: Find encyclopedia entries on a subject.
      writes: false
      parameters: {type: object, properties: {query: {type: string}}, required: [query]}
      returns: {type: object, properties: {entries: {type: array, items: {type: object, properties: {page_id: {type: string}, title: {type: string}}, required: [page_id, title]}}}, required: [entries]}
    - name: list_entry_sections
      description: List the sections of an entry.
      writes: false
      parameters: {type: object, properties: {page_id: {type: string}}, required: [page_id]}
      returns: {type: object, properties: {sections: {type: array, items: {type: object, properties: {section_id: {type: string}, heading: {type: string}}, required: [section_id, heading]}}}, required: [sections]}
    - name: read_entry_section
      description: Read one section of an entry.
      writes: false
      parameters: {type: object, properties: {section_id: {type: string}}, required: [section_id]}
      returns: {type: object, properties: {text: {type: string}, citation_ids: {type: array, items: {type: string}}}, required: [text]}
    - name: get_citation
      description: Get the source behind a citation.
      writes: false
      parameters: {type: object, properties: {citation_id: {type: string}}, required: [citation_id]}
      returns: {type: object, properties: {author: {type: string}, year: {type: integer}, title: {type: string}}, required: [author, year, title]}
    - name: get_on_this_day
      description: List historical events that fell on a calendar day.
      writes: false
      parameters: {type: object, properties: {month: {type: integer}, day: {type: integer}}, required: [month, day]}
      returns: {type: object, properties: {events: {type: array, items: {type: string}}}, required: [events]}
  dictionary:
    - name: look_up_word
      description: Find a word's dictionary entries.
      writes: false
      parameters: {type: object, properties: {word: {type: string}}, required: [word]}
      returns: {type: object, properties: {entries: {type: array, items: {type: object, properties: {entry_id: {type: string}, part_of_speech: {type: string}, definition: {type: string}}, required: [entry_id, part_of_speech, definition]}}}, required: [entries]}
    - name: get_usage_examples
      description: Get example sentences that readers sent in for an entry.
      writes: false
      parameters: {type: object, properties: {entry_id: {type: string}}, required: [entry_id]}
      returns: {type: object, properties: {examples: {type: array, items: {type: string}}}, required: [examples]}
    - name: get_etymology
      description: Get the origin of a word.
      writes: false
      parameters: {type: object, properties: {entry_id: {type: string}}, required: [entry_id]}
      returns: {type: object, properties: {language: {type: string}, history: {type: string}}, required: [language, history]}
    - name: find_rhymes
      description: Find words that rhyme with a word.
      writes: false
      parameters: {type: object, properties: {word: {type: string}, syllables: {type: integer}}, required: [word]}
      returns: {type: object, properties: {rhymes: {type: array, items: {type: string}}}, required: [rhymes]}
    - name: get_word_of_the_day
      description: Get today's featured word.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {word: {type: string}, definition: {type: string}}, required: [word, definition]}
  translation:
    - name: detect_language
      description: Identify the language of a text.
      writes: false
      parameters: {type: object, properties: {text: {type: string}}, required: [text]}
      returns: {type: object, properties: {language: {type: string}, confidence: {type: number}}, required: [language, confidence]}
    - name: translate_text
      description: Translate a text.
      writes: false
      parameters: {type: object, properties: {text: {type: string}, source: {type: string, description: ISO 639-1 code}, target: {type: string, description: ISO 639-1 code}, formal: {type: boolean}}, required: [text, source, target]}
      returns: {type: object, properties: {translation: {type: string}, community_note: {type: string}}, required: [translation]}
    - name: list_glossaries
      description: List the team's translation glossaries.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {glossaries: {type: array, items: {type: object, properties: {glossary_id: {type: string}, name: {type: string}}, required: [glossary_id, name]}}}, required: [glossaries]}
    - name: get_glossary_term
      description: Get the approved translation of a term.
      writes: false
      parameters: {type: object, properties: {glossary_id: {type: string}, term: {type: string}}, required: [glossary_id, term]}
      returns: {type: object, properties: {translation: {type: string}, translator_comment: {type: string}}, required: [translation, translator_comment]}
    - name: download_language_pack
      description: Store a language for offline translation.
      writes: true
      parameters: {type: object, properties: {language: {type: string, description: ISO 639-1 code}, wifi_only: {type: boolean}}, required: [language, wifi_only]}
      returns: {type: object, properties: {megabytes: {type: integer}}, required: [megabytes]}
  unit_conversion:
    - name: find_unit
      description: Identify a unit of measure by name, including historical ones.
      writes: false
      parameters: {type: object, properties: {name: {type: string}}, required: [name]}
      returns: {type: object, properties: {unit_code: {type: string}, quantity: {type: string}}, required: [unit_code, quantity]}
    - name: convert_to_metric
      description: Convert an amount of a unit to its metric equivalent.
      writes: false
      parameters: {type: object, properties: {value: {type: number}, unit_code: {type: string}}, required: [value, unit_code]}
      returns: {type: object, properties: {value: {type: number}, unit: {type: string}, editor_note: {type: string}}, required: [value, unit, editor_note]}
    - name: convert_temperature
      description: Convert a temperature between scales.
      writes: false
      parameters: {type: object, properties: {degrees: {type: number}, from_scale: {type: string, enum: [celsius, fahrenheit, kelvin]}, to_scale: {type: string, enum: [celsius, fahrenheit, kelvin]}}, required: [degrees, from_scale, to_scale]}
      returns: {type: object, properties: {degrees: {type: number}}, required: [degrees]}
    - name: convert_shoe_size
      description: Convert a shoe size between sizing systems.
      writes: false
      parameters: {type: object, properties: {size: {type: number}, from_system: {type: string, enum: [UK, US, EU]}, to_system: {type: string, enum: [UK, US, EU]}}, required: [size, from_system, to_system]}
      returns: {type: object, properties: {size: {type: number}}, required: [size]}
    - name: set_unit_defaults
      description: Choose how measurements are shown.
      writes: true
      parameters: {type: object, properties: {system: {type: string, enum: [metric, imperial]}, decimals: {type: integer}}, required: [system, decimals]}
      returns: {type: object, properties: {saved: {type: boolean}}, required: [saved]}
  currency_exchange:
    - name: get_country_currency
      description: Find which currency a country uses.
      writes: false
      parameters: {type: object, properties: {country: {type: string}}, required: [country]}
      returns: {type: object, properties: {code: {type: string}, name: {type: string}}, required: [code, name]}
    - name: convert_currency
      description: Convert an amount at the mid-market rate.
      writes: false
      parameters: {type: object, properties: {amount: {type: number}, base: {type: string, description: ISO 4217 code}, quote: {type: string, description: ISO 4217 code}}, required: [amount, base, quote]}
      returns: {type: object, properties: {converted: {type: number}, provider_notice: {type: string}}, required: [converted, provider_notice]}
    - name: find_exchange_offices
      description: Find the offices in a city that sell a currency.
      writes: false
      parameters: {type: object, properties: {city: {type: string}, code: {type: string, description: ISO 4217 code}}, required: [city, code]}
      returns: {type: object, properties: {offices: {type: array, items: {type: object, properties: {office_id: {type: string}, name: {type: string}}, required: [office_id, name]}}}, required: [offices]}
    - name: get_office_terms
      description: Get an exchange office's commission and conditions.
      writes: false
      parameters: {type: object, properties: {office_id: {type: string}}, required: [office_id]}
      returns: {type: object, properties: {commission_percent: {type: number}, conditions: {type: string}}, required: [commission_percent, conditions]}
    - name: get_historical_rate
      description: Get the closing exchange rate of a past day.
      writes: false
      parameters: {type: object, properties: {base: {type: string, description: ISO 4217 code}, quote: {type: string, description: ISO 4217 code}, date: {type: string, format: date, description: YYYY-MM-DD}}, required: [base, quote, date]}
      returns: {type: object, properties: {rate: {type: number}}, required: [rate]}
