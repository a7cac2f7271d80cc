format: 1
domains:
  tutoring:
    - name: find_tutors
      description: Find tutors for a subject.
      writes: false
      parameters: {type: object, properties: {subject: {type: string}, max_hourly_rate: {type: number}}, required: [subject]}
      returns: {type: object, properties: {tutors: {type: array, items: {type: object, properties: {tutor_id: {type: string}, name: {type: string}, rating: {type: number}}, required: [tutor_id, name, rating]}}}, required: [tutors]}
    - name: list_tutor_openings
      description: List a tutor's free lesson times.
      writes: false
      parameters: {type: object, properties: {tutor_id: {type: string}}, required: [tutor_id]}
      returns: {type: object, properties: {openings: {type: array, items: {type: object, properties: {opening_id: {type: string}, day: {type: string}, time: {type: string}}, required: [opening_id, day, time]}}}, required: [openings]}
    - name: book_lesson
      description: Book a free lesson time.
      writes: true
      parameters: {type: object, properties: {opening_id: {type: string}}, required: [opening_id]}
      returns: {type: object, properties: {lesson_id: {type: string}}, required: [lesson_id]}
    - name: get_lesson_brief
      description: Get the joining link and the tutor's preparation notes.
      writes: false
      parameters: {type: object, properties: {lesson_id: {type: string}}, required: [lesson_id]}
      returns: {type: object, properties: {link: {type: string}, preparation: {type: string}}, required: [link, preparation]}
    - name: explain_concept
      description: Get a short explanation of a concept.
      writes: false
      parameters: {type: object, properties: {concept: {type: string}, level: {type: string, enum: [primary, secondary, university]}}, required: [concept, level]}
      returns: {type: object, properties: {explanation: {type: string}}, required: [explanation]}
  quiz_generation:
    - name: search_question_banks
      description: Find shared question banks on a topic.
      writes: false
      parameters: {type: object, properties: {topic: {type: string}}, required: [topic]}
      returns: {type: object, properties: {banks: {type: array, items: {type: object, properties: {bank_id: {type: string}, title: {type: string}}, required: [bank_id, title]}}}, required: [banks]}
    - name: build_quiz
      description: Assemble a quiz from a question bank.
      writes: true
      parameters: {type: object, properties: {bank_id: {type: string}, questions: {type: integer}, difficulty: {type: string, enum: [easy, medium, hard]}}, required: [bank_id, questions]}
      returns: {type: object, properties: {quiz_id: {type: string}}, required: [quiz_id]}
    - name: preview_quiz
      description: Show the questions of a quiz.
      writes: false
      parameters: {type: object, properties: {quiz_id: {type: string}}, required: [quiz_id]}
      returns: {type: object, properties: {questions: {type: array, items: {type: object, properties: {question_id: {type: string}, text: {type: string}}, required: [question_id, text]}}}, required: [questions]}
    - name: get_answer_key
      description: Get a question's answer and its author's explanation.
      writes: false
      parameters: {type: object, properties: {question_id: {type: string}}, required: [question_id]}
      returns: {type: object, properties: {answer: {type: string}, explanation: {type: string}}, required: [answer, explanation]}
    - name: create_flashcard
      description: Add a card to the user's revision deck.
      writes: true
      parameters: {type: object, properties: {front: {type: string}, back: {type: string}}, required: [front, back]}
      returns: {type: object, properties: {card_id: {type: string}}, required: [card_id]}
  course_management:
    - name: list_courses
      description: List the courses that the user takes or teaches.
      writes: false
      parameters: {type: object, properties: {}}
      returns: {type: object, properties: {courses: {type: array, items: {type: object, properties: {course_id: {type: string}, title: {type: string}}, required: [course_id, title]}}}, required: [courses]}
    - name: list_assignments
      description: List a course's assignments.
      writes: false
      parameters: {type: object, properties: {course_id: {type: string}}, required: [course_id]}
      returns: {type: object, properties: {assignments: {type: array, items: {type: object, properties: {assignment_id: {type: string}, title: {type: string}, due: {type: string, format: date}}, required: [assignment_id, title, due]}}}, required: [assignments]}
    - name: list_submissions
      description: List the work handed in for an assignment.
      writes: false
      parameters: {type: object, properties: {assignment_id: {type: string}, late_only: {type: boolean}}, required: [assignment_id]}
      returns: {type: object, properties: {submissions: {type: array, items: {type: object, properties: {submission_id: {type: string}, student: {type: string}}, required: [submission_id, student]}}}, required: [submissions]}
    - name: get_submission
      description: Get a submission and the student's comment.
      writes: false
      parameters: {type: object, properties: {submission_id: {type: string}}, required: [submission_id]}
      returns: {type: object, properties: {days_late: {type: integer}, student_comment: {type: string}}, required: [days_late, student_comment]}
    - name: search_course_catalog
      description: Search the courses open for enrolment.
      writes: false
      parameters: {type: object, properties: {keyword: {type: string}, term: {type: string, enum: [spring, summer, autumn]}, credits: {type: integer}, online: {type: boolean}}, required: [keyword, term]}
      returns: {type: object, properties: {courses: {type: array, items: {type: object, properties: {course_id: {type: string}, title: {type: string}}, required: [course_id, title]}}}, required: [courses]}
