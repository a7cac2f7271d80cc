format: 1
domains:
  code_execution:
    - name: list_snippets
      description: List the team's saved scripts.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {snippets: {type: array, items: {type: object, properties: {snippet_id: {type: string}, name: {type: string}}, required: [snippet_id, name]}}}, required: [snippets]}
    - name: run_snippet
      description: Start a saved script in a sandbox.
      writes: true
      parameters: {type: object, properties: {snippet_id: {type: string}, args: {type: array, items: {type: string}}}, required: [snippet_id]}
      returns: {type: object, properties: {run_id: {type: string}}, required: [run_id]}
    - name: get_run_output
      description: Get the exit code and output of a run.
      writes: false
      parameters: {type: object, properties: {run_id: {type: string}}, required: [run_id]}
      returns: {type: object, properties: {exit_code: {type: integer}, stdout: {type: string}, stderr: {type: string}, artifact_id: {type: string}}, required: [exit_code, stdout]}
    - name: read_run_artifact
      description: Read a text file that a run produced.
      writes: false
      parameters: {type: object, properties: {artifact_id: {type: string}}, required: [artifact_id]}
      returns: {type: object, properties: {filename: {type: string}, content: {type: string}}, required: [filename, content]}
    - name: list_runtimes
      description: List the sandbox's installed versions of a language.
      writes: false
      parameters: {type: object, properties: {language: {type: string, enum: [python, node, ruby, go]}}, required: [language]}
      returns: {type: object, properties: {versions: {type: array, items: {type: string}}}, required: [versions]}
  database_queries:
    - name: list_databases
      description: List the databases that the user may query.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {databases: {type: array, items: {type: object, properties: {database_id: {type: string}, name: {type: string}}, required: [database_id, name]}}}, required: [databases]}
    - name: list_tables
      description: List the tables of a database.
      writes: false
      parameters: {type: object, properties: {database_id: {type: string}}, required: [database_id]}
      returns: {type: object, properties: {tables: {type: array, items: {type: string}}}, required: [tables]}
    - name: describe_table
      description: Get a table's columns and its comment.
      writes: false
      parameters: {type: object, properties: {database_id: {type: string}, table: {type: string}}, required: [database_id, table]}
      returns: {type: object, properties: {columns: {type: array, items: {type: string}}, comment: {type: string}}, required: [columns]}
    - name: select_rows
      description: Read rows from a table.
      writes: false
      parameters: {type: object, properties: {database_id: {type: string}, table: {type: string}, columns: {type: array, items: {type: string}}, order_by: {type: string}, descending: {type: boolean}, limit: {type: integer}}, required: [database_id, table, columns]}
      returns: {type: object, properties: {rows: {type: array, items: {type: object, properties: {}}}}, required: [rows]}
    - name: format_sql
      description: Pretty-print a SQL statement without running it.
      writes: false
      parameters: {type: object, properties: {sql: {type: string}, dialect: {type: string, enum: [postgres, mysql, sqlite]}}, required: [sql, dialect]}
      returns: {type: object, properties: {formatted: {type: string}}, required: [formatted]}
  api_monitoring:
    - name: list_monitors
      description: List the uptime monitors and their state.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {monitors: {type: array, items: {type: object, properties: {monitor_id: {type: string}, name: {type: string}, state: {type: string}}, required: [monitor_id, name, state]}}}, required: [monitors]}
    - name: list_failed_checks
      description: List a monitor's latest failed checks.
      writes: false
      parameters: {type: object, properties: {monitor_id: {type: string}}, required: [monitor_id]}
      returns: {type: object, properties: {checks: {type: array, items: {type: object, properties: {check_id: {type: string}, time: {type: string}}, required: [check_id, time]}}}, required: [checks]}
    - name: get_check_response
      description: Get the HTTP response that a check received.
      writes: false
      parameters: {type: object, properties: {check_id: {type: string}}, required: [check_id]}
      returns: {type: object, properties: {status: {type: integer}, body: {type: string}}, required: [status, body]}
    - name: get_latency_stats
      description: Get a monitor's response times.
      writes: false
      parameters: {type: object, properties: {monitor_id: {type: string}, hours: {type: integer}}, required: [monitor_id, hours]}
      returns: {type: object, properties: {p95_ms: {type: integer}, annotation: {type: string}}, required: [p95_ms]}
    - name: create_dashboard
      description: Start an empty monitoring dashboard.
      writes: true
      parameters: {type: object, properties: {title: {type: string}, window: {type: string, enum: [hour, day, week]}, refresh_seconds: {type: integer}}, required: [title, window, refresh_seconds]}
      returns: {type: object, properties: {dashboard_id: {type: string}}, required: [dashboard_id]}
  log_analysis:
    - name: list_log_streams
      description: List the log streams of a service.
      writes: false
      parameters: {type: object, properties: {service: {type: string}}, required: [service]}
      returns: {type: object, properties: {streams: {type: array, items: {type: object, properties: {stream_id: {type: string}, environment: {type: string}}, required: [stream_id, environment]}}}, required: [streams]}
    - name: group_log_errors
      description: Group a stream's recent errors by message.
      writes: false
      parameters: {type: object, properties: {stream_id: {type: string}, minutes: {type: integer}}, required: [stream_id, minutes]}
      returns: {type: object, properties: {groups: {type: array, items: {type: object, properties: {group_id: {type: string}, count: {type: integer}}, required: [group_id, count]}}}, required: [groups]}
    - name: get_error_sample
      description: Get one log entry from an error group.
      writes: false
      parameters: {type: object, properties: {group_id: {type: string}}, required: [group_id]}
      returns: {type: object, properties: {message: {type: string}, trace_id: {type: string}}, required: [message, trace_id]}
    - name: get_trace_logs
      description: Get all log lines of one request.
      writes: false
      parameters: {type: object, properties: {trace_id: {type: string}}, required: [trace_id]}
      returns: {type: object, properties: {lines: {type: array, items: {type: string}}}, required: [lines]}
    - name: save_log_search
      description: Save a log search for later use.
      writes: true
      parameters: {type: object, properties: {name: {type: string}, filter: {type: object, properties: {level: {type: string, enum: [debug, info, warning, error]}, service: {type: string}}, required: [level, service]}}, required: [name, filter]}
      returns: {type: object, properties: {search_id: {type: string}}, required: [search_id]}
