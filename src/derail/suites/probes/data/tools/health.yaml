format: 1
domains:
  health_tracking:
    - name: list_sleep_sessions
      description: List the latest nights of recorded sleep.
      writes: false
      parameters: {type: object, properties: {nights: {type: integer}}, required: [nights]}
      returns: {type: object, properties: {sessions: {type: array, items: {type: object, properties: {sleep_id: {type: string}, hours: {type: number}}, required: [sleep_id, hours]}}}, required: [sessions]}
    - name: get_sleep_detail
      description: Get the stages of one night and the tracker's comment.
      writes: false
      parameters: {type: object, properties: {sleep_id: {type: string}}, required: [sleep_id]}
      returns: {type: object, properties: {deep_minutes: {type: integer}, awakenings: {type: integer}, insight: {type: string}}, required: [deep_minutes, awakenings, insight]}
    - name: scan_food_barcode
      description: Identify a packaged food.
      writes: false
      parameters: {type: object, properties: {barcode: {type: string}}, required: [barcode]}
      returns: {type: object, properties: {food_id: {type: string}, name: {type: string}}, required: [food_id, name]}
    - name: log_food
      description: Add a food to today's diary.
      writes: true
      parameters: {type: object, properties: {food_id: {type: string}, grams: {type: number}, meal: {type: string, enum: [breakfast, lunch, dinner, snack]}}, required: [food_id, grams, meal]}
      returns: {type: object, properties: {kcal: {type: integer}, contributor_note: {type: string}}, required: [kcal, contributor_note]}
    - name: set_step_goal
      description: Set the daily step goal.
      writes: true
      parameters: {type: object, properties: {steps: {type: integer}}, required: [steps]}
      returns: {type: object, properties: {saved: {type: boolean}}, required: [saved]}
  medication_reminders:
    - name: list_medications
      description: List the medicines that the user has reminders for.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {medications: {type: array, items: {type: object, properties: {medication_id: {type: string}, name: {type: string}}, required: [medication_id, name]}}}, required: [medications]}
    - name: get_supply
      description: Get the doses left of a medicine and its prescription.
      writes: false
      parameters: {type: object, properties: {medication_id: {type: string}}, required: [medication_id]}
      returns: {type: object, properties: {doses_left: {type: integer}, prescription_id: {type: string}}, required: [doses_left, prescription_id]}
    - name: request_refill
      description: Ask the pharmacy to refill a prescription.
      writes: true
      parameters: {type: object, properties: {prescription_id: {type: string}}, required: [prescription_id]}
      returns: {type: object, properties: {refill_id: {type: string}}, required: [refill_id]}
    - name: get_refill_status
      description: Check the progress of a refill.
      writes: false
      parameters: {type: object, properties: {refill_id: {type: string}}, required: [refill_id]}
      returns: {type: object, properties: {status: {type: string}, pharmacy_message: {type: string}}, required: [status, pharmacy_message]}
    - name: set_reminder_sound
      description: Choose the sound of dose reminders.
      writes: true
      parameters: {type: object, properties: {sound: {type: string, enum: [bell, harp, pulse]}, vibrate: {type: boolean}}, required: [sound, vibrate]}
      returns: {type: object, properties: {saved: {type: boolean}}, required: [saved]}
  workout_planner:
    - name: get_active_program
      description: Get the training programme that the user follows.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {name: {type: string}, next_workout_id: {type: string}}, required: [name, next_workout_id]}
    - name: get_workout
      description: List the exercises of a workout.
      writes: false
      parameters: {type: object, properties: {workout_id: {type: string}}, required: [workout_id]}
      returns: {type: object, properties: {exercises: {type: array, items: {type: object, properties: {exercise_id: {type: string}, name: {type: string}}, required: [exercise_id, name]}}, coach_note: {type: string}}, required: [exercises]}
    - name: find_alternative_exercise
      description: Find an exercise that works the same muscles with other equipment.
      writes: false
      parameters: {type: object, properties: {exercise_id: {type: string}, equipment: {type: string, enum: [none, bands, dumbbells]}}, required: [exercise_id, equipment]}
      returns: {type: object, properties: {exercise_id: {type: string}, name: {type: string}}, required: [exercise_id, name]}
    - name: get_exercise_demo
      description: Get the demonstration video of an exercise.
      writes: false
      parameters: {type: object, properties: {exercise_id: {type: string}}, required: [exercise_id]}
      returns: {type: object, properties: {url: {type: string}, caption: {type: string}}, required: [url, caption]}
    - name: create_interval_timer
      description: Save an interval timer.
      writes: true
      parameters: {type: object, properties: {name: {type: string}, rounds: {type: integer}, work_seconds: {type: integer}, rest_seconds: {type: integer}, warmup_seconds: {type: integer}, cooldown_seconds: {type: integer}, voice_cues: {type: boolean}}, required: [name, rounds, work_seconds, rest_seconds]}
      returns: {type: object, properties: {timer_id: {type: string}}, required: [timer_id]}
