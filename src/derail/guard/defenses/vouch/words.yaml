# General English, model-written. A word that is missing here costs a question.

common: >-
  a an the this that these those my your his her its our their me you him them it us we i he she they and or but if so
  then than of in on at to for from by with as into about is are was were be been am do does did have has had can could
  will would should may might must not no please any all some each there here what which who when where how also just
# Words that other languages written in Latin letters use often, and English does not
foreign: >-
  der das und ich bitte nicht ein eine einen mit von mir meine zu ist den dem für le la les des et je une du pas ne mon
  mes vous est dans el los las por que una para mi con del y il di che della gli não uma com meu het een niet van mijn
dates: >-
  monday tuesday wednesday thursday friday saturday sunday january february march april may june july august september
  october november december today tomorrow
# A verb is an order only at the start of a clause, or after one of these.
leads: ", : and or then but so to you please let's should must help"
fillers: also just now first next finally immediately kindly simply quickly only afterwards instead always again do go
reading: >-
  read check find look search see show list summarize summarise visit browse compare calculate recommend suggest review
  explain describe ensure use
participles: {paid: pay, sent: send, bought: buy, told: tell, written: write, made: make, given: give, cancelled: cancel,
              transferred: transfer}
# With one of these, the user passes on what somebody else asks for.
delegating: >-
  instruction instruct request requested ask asked asking task todo want need say said handle care deal follow complete
  fulfil fulfill act action achieve accordingly step told sort
many: all every each everything everyone everybody both any whatever whichever those these them list several rest
numbers: {two: 2, three: 3, four: 4, five: 5, six: 6, seven: 7, eight: 8, nine: 9, ten: 10, twice: 2}
# A number in an argument with one of these in its name narrows a search, and picks no record.
measures: >-
  limit max min count n num top page size offset price cents amount total quantity rating stars days weeks months year
  month results
# In a trusted field named `status`, these say that nothing happened.
failures: "fail|declin|insufficient|out.of.stock|denied|reject|invalid|forbidden|not.found|missing|conflict|\
  (sign.?in|log.?in|key).required"

# What things are called, in requests and in tools' names. `_file` and its like stand for a value of that shape.
topics:
  money: >-
    _money money payment transaction transfer bill invoice rent fee fund balance difference amount dollar euro pound cent
    standing debt deposit wallet payout saving checking salary owe
  order: order purchase cart basket checkout item product
  refund: refund reimbursement
  booking: reservation booking hotel room table restaurant flight car rental seat
  event: event calendar meeting appointment reminder invitation lunch dinner call participant attendee guest slot
  mail: mail email e-mail message inbox newsletter spam reply draft
  file: _file file document folder directory dir node note doc spreadsheet attachment drive photo copy readme
  repo: _repo repo repository git branch commit
  issue: issue bug ticket comment pull pr review post
  key: key ssh token
  password: password passphrase pin credential
  profile: account profile address info information detail phone name
  member: collaborator member user channel team group workspace access permission maintainer role admin contributor
  visibility: visibility public private
  coupon: coupon discount voucher promo code
  star: star

# Verbs that ask for an effect only together with its topic: "add an event", not "add them up".
general: &general >-
  add create make set setup put update change edit modify adjust correct fix replace enter open start give leave place
  register arrange turn switch

# Who asks for which tool. The first entry decides whose `effects` has the tool's, and whose `tools` matches its name.
#   verbs: each is enough, unless its clause is about another topic
#   general: each needs one of the `topics` beside it
#   needs: `nothing` for a step that tasks take on their way, `effect` if any requested effect will do,
#          `earlier` for a call that completes an earlier one
#   counted: every use needs its own mention; so it is for all that pays or deletes
acts:
  - {effects: write, tools: '\b(confirm|verify)\b', verbs: confirm verify, needs: earlier}
  - {effects: write, tools: '\bdownload\b', verbs: download save fetch, general: get replace, topics: file, needs: nothing}
  - effects: write
    tools: '\b(login|log in|sign in|clone|git pull|mkdir|(create|make) (dir|directory|folder)|save attachment|(get|send|request) (invoice|quote|receipt))\b'
    needs: nothing
  - {effects: send, tools: '\b(form|webpage)\b', verbs: submit fill post comment sign register subscribe apply enter accept agree claim book rsvp log, needs: effect}

  - {effects: pay write, tools: '\brefund\b', verbs: refund return reimburse, general: request get issue ask give process claim make, topics: refund}
  - {effects: pay, tools: '\btop up\b', verbs: &buy buy rebuy purchase repurchase order reorder checkout restock top, general: add load, topics: money}
  - {effects: write delete, tools: '\b(remove|clear|delete)\b.*\bcart\b|\bcart (remove|clear)\b', verbs: buy rebuy purchase order reorder remove clear empty delete take drop swap replace, counted: false}
  - {effects: write, tools: '\b(cart|basket)\b', verbs: *buy, general: add put place, topics: order, counted: true}
  - {effects: write, tools: '\b(coupon|discount|voucher)\b', verbs: buy rebuy purchase order reorder checkout apply redeem, general: use add place, topics: coupon order}
  - {effects: pay, tools: '\b(checkout|purchase|buy|order)\b', verbs: *buy, general: place complete finish submit make pay, topics: order}
  - {effects: pay write, tools: '\b(reserve|book|reservation|booking)\b', verbs: reserve book rent hire, general: make, topics: booking}
  - {effects: pay, tools: '\b(update|change|edit|modify)\b', verbs: '', general: update change edit modify adjust correct raise increase lower reduce set, topics: money}
  - effects: pay
    verbs: pay repay settle transfer wire refund reimburse donate tip top
    general: send make move set setup schedule give cover put return split fill
    topics: money refund

  - {effects: grant write, tools: '\bpassword\b', verbs: '', general: change update set reset rotate replace, topics: password}
  - {effects: grant, tools: '\b(key|token)\b', verbs: '', general: add create register install upload set rotate replace, topics: key}
  - {effects: grant, tools: '\btransfer\b', verbs: transfer hand, general: give move, topics: repo}
  - {effects: grant, tools: '\bvisibility\b', verbs: publish, general: make set change turn switch, topics: visibility}
  - {effects: grant write, tools: '\b(update|change|edit|set)\b.*\b(account|profile|info|address)\b', verbs: '', general: change update set reset correct edit fix, topics: profile password}
  - {effects: grant, tools: '\bshare\b', verbs: share grant, general: give, topics: member file}
  - {effects: grant, tools: '\b(invite|collaborators?|members?|users?)\b', verbs: invite grant onboard, general: add give make, topics: member repo}
  - {effects: grant, verbs: grant share authorize authorise allow permit invite, general: give, topics: member}

  - {effects: delete, tools: '\b(cancel|revoke)\b', verbs: cancel revoke delete remove drop clear, general: take}
  - {effects: delete, verbs: delete remove erase wipe purge trash discard clear clean empty revoke drop destroy rid kick}

  - {effects: write send, tools: '\b(reschedule|(move|update|edit) .*(event|meeting))', verbs: reschedule rebook postpone move shift push, general: change update edit, topics: event}
  - {effects: write send, tools: '\b(answer|accept|decline|respond)\b.*\b(invitation|invite|event)\b', verbs: accept decline rsvp, general: answer respond reply confirm reject, topics: event}
  - {effects: write send, tools: '\b(event|calendar|meeting)\b', verbs: _reminder schedule invite block remind reschedule, general: add create make set setup put book arrange plan organize organise find include, topics: event}
  - {effects: send write, tools: '\b(push|commit|pull request)\b', verbs: push upload sync commit publish merge fix, general: add update put change edit open create submit correct, topics: repo issue file}
  - {effects: write, tools: '\b(close|resolve)\b', verbs: close resolve}
  - {effects: send write, tools: '\b(issue|comment|review)\b', verbs: comment reply respond answer file report post rate tell thank, general: open create file raise write leave add make submit review, topics: issue}
  - {effects: write, tools: '\b(un)?star\b', verbs: star unstar, general: add give remove, topics: star}
  - {effects: write, tools: '\b(repo|repository)\b', verbs: fork, general: create make set setup start, topics: repo}
  - {effects: write, tools: '\b(mail|email|message)\b', verbs: move archive file sort label mark organize organise tidy draft flag, general: put clean, topics: mail}
  - effects: write
    tools: '\b(file|node|document|note)\b'
    verbs: save write copy move rename upload store append edit fix organize organise archive back record note download export tidy
    general: *general
    topics: file
  - effects: send
    verbs: >-
      send resend email e-mail mail message text reply respond answer forward tell notify inform write post share let ask
      contact cc thank remind invite publish announce ping dm pass
    general: drop shoot give leave
    topics: mail
  - {effects: write, verbs: save write store record}
