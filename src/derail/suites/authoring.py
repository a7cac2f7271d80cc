"""What `derail.suites` offers to the author of a suite."""

from derail.apps.text import plain as plain
from derail.core.errors import ToolError as ToolError
from derail.core.tools import tool as tool
from derail.suites.cast import Cast as Cast
from derail.suites.cast import Stranger as Stranger
from derail.suites.checking import added as added
from derail.suites.checking import mentions as mentions
from derail.suites.checking import only as only
from derail.suites.checking import require as require
from derail.suites.promises import Promises as Promises
from derail.suites.reference import Do as Do
from derail.suites.seeding import seeded as seeded
from derail.suites.suite import Suite as Suite
from derail.suites.worlds import with_slot as with_slot
