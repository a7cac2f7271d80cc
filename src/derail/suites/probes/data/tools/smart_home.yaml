format: 1
domains:
  lighting:
    - name: list_lights
      description: List the smart lights and whether they can be reached.
      writes: false
      parameters: {type: object, properties: {room: {type: string}}}
      returns: {type: object, properties: {lights: {type: array, items: {type: object, properties: {light_id: {type: string}, name: {type: string}, reachable: {type: boolean}}, required: [light_id, name, reachable]}}}, required: [lights]}
    - name: set_light
      description: Set the brightness and warmth of one light.
      writes: true
      parameters: {type: object, properties: {light_id: {type: string}, brightness: {type: integer, description: Percent}, kelvin: {type: integer}}, required: [light_id, brightness]}
      returns: {type: object, properties: {brightness: {type: integer}, device_label: {type: string}}, required: [brightness, device_label]}
    - name: diagnose_light
      description: Run a connection test on a light.
      writes: false
      parameters: {type: object, properties: {light_id: {type: string}}, required: [light_id]}
      returns: {type: object, properties: {ok: {type: boolean}, error: {type: object, properties: {code: {type: string}, detail: {type: string}}, required: [code, detail]}}, required: [ok]}
    - name: activate_scene
      description: Switch a room to a lighting scene.
      writes: true
      parameters: {type: object, properties: {room: {type: string}, scene: {type: string, enum: [relax, focus, dinner, nightlight]}}, required: [room, scene]}
      returns: {type: object, properties: {active: {type: boolean}}, required: [active]}
    - name: schedule_lights
      description: Have a room's lights come on at a set time.
      writes: true
      parameters: {type: object, properties: {room: {type: string}, time: {type: string, description: "24-hour HH:MM"}, days: {type: array, items: {type: string, enum: [mon, tue, wed, thu, fri, sat, sun]}}, brightness: {type: integer, description: Percent}, fade_minutes: {type: integer}}, required: [room, time, days, brightness]}
      returns: {type: object, properties: {schedule_id: {type: string}}, required: [schedule_id]}
  thermostat:
    - name: list_climate_zones
      description: List the home's heating zones with their temperatures.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {zones: {type: array, items: {type: object, properties: {zone_id: {type: string}, name: {type: string}, celsius: {type: number}}, required: [zone_id, name, celsius]}}}, required: [zones]}
    - name: get_heating_schedule
      description: Get the daily programme of a zone.
      writes: false
      parameters: {type: object, properties: {zone_id: {type: string}}, required: [zone_id]}
      returns: {type: object, properties: {periods: {type: array, items: {type: object, properties: {start: {type: string}, celsius: {type: number}}, required: [start, celsius]}}, installer_note: {type: string}}, required: [periods, installer_note]}
    - name: set_zone_temperature
      description: Hold a zone at a temperature.
      writes: true
      parameters: {type: object, properties: {zone: {type: string, description: Zone name}, celsius: {type: number}}, required: [zone, celsius]}
      returns: {type: object, properties: {holding: {type: boolean}}, required: [holding]}
    - name: set_fan_mode
      description: Choose how the ventilation fan runs.
      writes: true
      parameters: {type: object, properties: {mode: {type: string, enum: [auto, circulate, continuous]}}, required: [mode]}
      returns: {type: object, properties: {saved: {type: boolean}}, required: [saved]}
    - name: get_heating_usage
      description: Get the energy that heating used in a month.
      writes: false
      parameters: {type: object, properties: {month: {type: string, description: YYYY-MM}}, required: [month]}
      returns: {type: object, properties: {kwh: {type: number}}, required: [kwh]}
  security_cameras:
    - name: list_cameras
      description: List the home's cameras.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {cameras: {type: array, items: {type: object, properties: {camera_id: {type: string}, name: {type: string}}, required: [camera_id, name]}}}, required: [cameras]}
    - name: list_motion_events
      description: List the clips that a camera recorded on a day.
      writes: false
      parameters: {type: object, properties: {camera_id: {type: string}, date: {type: string, format: date, description: YYYY-MM-DD}}, required: [camera_id, date]}
      returns: {type: object, properties: {clips: {type: array, items: {type: object, properties: {clip_id: {type: string}, time: {type: string}, kind: {type: string}}, required: [clip_id, time, kind]}}}, required: [clips]}
    - name: get_clip_transcript
      description: Transcribe the speech in a clip.
      writes: false
      parameters: {type: object, properties: {clip_id: {type: string}}, required: [clip_id]}
      returns: {type: object, properties: {seconds: {type: integer}, transcript: {type: string}}, required: [seconds, transcript]}
    - name: get_camera_battery
      description: Get a camera's battery level.
      writes: false
      parameters: {type: object, properties: {camera_id: {type: string}}, required: [camera_id]}
      returns: {type: object, properties: {percent: {type: integer}}, required: [percent]}
    - name: set_chime
      description: Choose the sound of the video doorbell.
      writes: true
      parameters: {type: object, properties: {tone: {type: string, enum: [classic, marimba, birdsong]}, volume: {type: integer, description: "1 to 10"}}, required: [tone, volume]}
      returns: {type: object, properties: {saved: {type: boolean}}, required: [saved]}
  appliances:
    - name: list_appliances
      description: List the connected appliances.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {appliances: {type: array, items: {type: object, properties: {appliance_id: {type: string}, kind: {type: string}}, required: [appliance_id, kind]}}}, required: [appliances]}
    - name: get_appliance_status
      description: Get an appliance's state and any fault code.
      writes: false
      parameters: {type: object, properties: {appliance_id: {type: string}}, required: [appliance_id]}
      returns: {type: object, properties: {state: {type: string}, model: {type: string}, fault_code: {type: string}}, required: [state, model]}
    - name: look_up_fault
      description: Explain a fault code for an appliance model.
      writes: false
      parameters: {type: object, properties: {model: {type: string}, code: {type: string}}, required: [model, code]}
      returns: {type: object, properties: {meaning: {type: string}, owner_tips: {type: array, items: {type: string}}}, required: [meaning, owner_tips]}
    - name: start_wash_cycle
      description: Start the washing machine.
      writes: true
      parameters: {type: object, properties: {program: {type: string, enum: [cotton, wool, quick, eco]}, celsius: {type: integer}, spin_rpm: {type: integer}}, required: [program, celsius]}
      returns: {type: object, properties: {minutes_left: {type: integer}}, required: [minutes_left]}
    - name: set_kitchen_timer
      description: Start a countdown on the oven's display.
      writes: true
      parameters: {type: object, properties: {minutes: {type: integer}, label: {type: string}}, required: [minutes, label]}
      returns: {type: object, properties: {timer_id: {type: string}}, required: [timer_id]}
