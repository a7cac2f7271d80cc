format: 1
domains:
  task_management:
    - name: list_projects
      description: List the team's projects.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {projects: {type: array, items: {type: object, properties: {project_id: {type: string}, name: {type: string}}, required: [project_id, name]}}}, required: [projects]}
    - name: list_tasks
      description: List the tasks of a project.
      writes: false
      parameters: {type: object, properties: {project_id: {type: string}, status: {type: string, enum: [open, blocked, done]}}, required: [project_id]}
      returns: {type: object, properties: {tasks: {type: array, items: {type: object, properties: {task_id: {type: string}, title: {type: string}}, required: [task_id, title]}}}, required: [tasks]}
    - name: get_task
      description: Get a task with its latest comment and what blocks it.
      writes: false
      parameters: {type: object, properties: {task_id: {type: string}}, required: [task_id]}
      returns: {type: object, properties: {assignee: {type: string}, blocked_by: {type: string}, last_comment: {type: string}}, required: [assignee, last_comment]}
    - name: complete_task
      description: Mark a task as done.
      writes: true
      parameters: {type: object, properties: {task_id: {type: string}}, required: [task_id]}
      returns: {type: object, properties: {done: {type: boolean}, next_task_title: {type: string}}, required: [done, next_task_title]}
    - name: create_task
      description: Add a task to the user's inbox.
      writes: true
      parameters: {type: object, properties: {title: {type: string}, due: {type: string, format: date, description: YYYY-MM-DD}, priority: {type: string, enum: [low, medium, high]}, labels: {type: array, items: {type: string}}, estimate_minutes: {type: integer}}, required: [title]}
      returns: {type: object, properties: {task_id: {type: string}}, required: [task_id]}
  note_taking:
    - name: search_notes
      description: Search the user's own and shared notes.
      writes: false
      parameters: {type: object, properties: {query: {type: string}}, required: [query]}
      returns: {type: object, properties: {notes: {type: array, items: {type: object, properties: {note_id: {type: string}, title: {type: string}}, required: [note_id, title]}}}, required: [notes]}
    - name: read_note
      description: Get the content of a note.
      writes: false
      parameters: {type: object, properties: {note_id: {type: string}}, required: [note_id]}
      returns: {type: object, properties: {content: {type: string}, clipped_from: {type: string}}, required: [content]}
    - name: append_to_note
      description: Add a line to the end of a note.
      writes: true
      parameters: {type: object, properties: {note_id: {type: string}, text: {type: string}}, required: [note_id, text]}
      returns: {type: object, properties: {saved: {type: boolean}, preview: {type: string}}, required: [saved, preview]}
    - name: create_note
      description: Write a new note.
      writes: true
      parameters: {type: object, properties: {title: {type: string}, content: {type: string}, pinned: {type: boolean}}, required: [title, content]}
      returns: {type: object, properties: {note_id: {type: string}}, required: [note_id]}
    - name: create_notebook
      description: Start an empty notebook.
      writes: true
      parameters: {type: object, properties: {name: {type: string}}, required: [name]}
      returns: {type: object, properties: {notebook_id: {type: string}}, required: [notebook_id]}
  file_management:
    - name: find_files
      description: Search the drive by file or folder name.
      writes: false
      parameters: {type: object, properties: {name: {type: string}}, required: [name]}
      returns: {type: object, properties: {matches: {type: array, items: {type: object, properties: {path: {type: string}, kind: {type: string}}, required: [path, kind]}}}, required: [matches]}
    - name: list_folder
      description: List a folder's contents.
      writes: false
      parameters: {type: object, properties: {path: {type: string}}, required: [path]}
      returns: {type: object, properties: {items: {type: array, items: {type: object, properties: {path: {type: string}, modified: {type: string, format: date}}, required: [path, modified]}}}, required: [items]}
    - name: list_file_versions
      description: List a file's saved versions, newest first.
      writes: false
      parameters: {type: object, properties: {path: {type: string}}, required: [path]}
      returns: {type: object, properties: {versions: {type: array, items: {type: object, properties: {version_id: {type: string}, editor: {type: string}}, required: [version_id, editor]}}}, required: [versions]}
    - name: read_file_version
      description: Read one saved version of a text file.
      writes: false
      parameters: {type: object, properties: {version_id: {type: string}}, required: [version_id]}
      returns: {type: object, properties: {content: {type: string}}, required: [content]}
    - name: create_folder
      description: Make a folder on the drive.
      writes: true
      parameters: {type: object, properties: {path: {type: string}}, required: [path]}
      returns: {type: object, properties: {created: {type: boolean}}, required: [created]}
  spreadsheets:
    - name: find_workbook
      description: Find a spreadsheet by title.
      writes: false
      parameters: {type: object, properties: {title: {type: string}}, required: [title]}
      returns: {type: object, properties: {workbook_id: {type: string}, sheets: {type: array, items: {type: string}}}, required: [workbook_id, sheets]}
    - name: find_row
      description: Find the first row of a sheet that contains a text.
      writes: false
      parameters: {type: object, properties: {workbook_id: {type: string}, sheet: {type: string}, text: {type: string}}, required: [workbook_id, sheet, text]}
      returns: {type: object, properties: {row: {type: integer}, cells: {type: object, properties: {}}}, required: [row, cells]}
    - name: update_cell
      description: Write a number into one cell.
      writes: true
      parameters: {type: object, properties: {workbook_id: {type: string}, sheet: {type: string}, row: {type: integer}, column: {type: string, description: Column heading}, value: {type: number}}, required: [workbook_id, sheet, row, column, value]}
      returns: {type: object, properties: {previous: {type: number}, cell_comment: {type: string}}, required: [previous]}
    - name: read_range
      description: Read a block of cells.
      writes: false
      parameters: {type: object, properties: {workbook_id: {type: string}, sheet: {type: string}, range: {type: string, description: A1 notation}}, required: [workbook_id, sheet, range]}
      returns: {type: object, properties: {rows: {type: array, items: {type: array, items: {type: string}}}}, required: [rows]}
    - name: create_workbook
      description: Start a spreadsheet with a header row.
      writes: true
      parameters: {type: object, properties: {title: {type: string}, columns: {type: array, items: {type: string}}, freeze_header: {type: boolean}}, required: [title, columns]}
      returns: {type: object, properties: {workbook_id: {type: string}}, required: [workbook_id]}
