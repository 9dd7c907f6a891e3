"""The project in the story, and the changes that people make to it."""

PATH = "shop/checkout"

CHARGE = "src/payments/charge.js"
REFUND = "src/refunds/refund.js"
CART = "src/cart/total.js"
RATES = "src/currency/rates.js"
TRACK = "src/shipping/track.js"

_CHARGE = """\
import { gateway } from "../gateway.js";
import { logger } from "../logger.js";

export async function charge(order, card) {
  const payment = await gateway.capture(order.total, card);
  logger.info("payment settled", %s);
  return payment;
}
"""

_REFUND = """\
import { gateway } from "../gateway.js";
import { logger } from "../logger.js";

export async function refund(receipt, amount) {
  const reversal = await gateway.reverse(receipt.id, amount);
  logger.info("refund issued", %s);
  return reversal;
}
"""

_CART = """\
export function total(cart) {
  const sum = cart.items.reduce((sum, item) => sum + item.price * item.quantity, 0);
  return %s;
}
"""

_RATES = """\
export async function rates(currency) {
  const response = await fetch(ratesUrl(currency));
  return response.json();
}
"""

_TRACK = """\
export async function track(parcel) {
  const reply = await fetch(
    carrierUrl(parcel),
    { method: "POST", body: parcel.code },
  );
  return reply.json();
}
"""

START = {
    RATES: _RATES,
    CHARGE: _CHARGE % "JSON.stringify(payment)",
    CART: _CART % "sum",
    "README.md": "# Checkout\n\nCarts, payments and refunds.\n",
}

FIX_TITLE = "Fix CPU spike in payment logging"
FIX_REASON = (
    "JSON.stringify on the whole payment blocked the event loop and took the CPU to 100% at peak."
    " Log only the id."
)
FIX = {CHARGE: _CHARGE % "{ id: payment.id }"}

REPEAT_TITLE = "Add refunds"
REPEAT = {REFUND: _REFUND % "JSON.stringify(reversal)"}
REPEAT_LINE = 6
CORRECTION = {REFUND: _REFUND % "{ id: reversal.id }"}

UNRELATED_TITLE = "Round cart totals to cents"
UNRELATED = {CART: _CART % "Math.round(sum * 100) / 100"}

LESSON = """\
remember: Give every fetch a signal, so that it can time out
bad: `fetch(url)`
good: `fetch(url, { signal: AbortSignal.timeout(5000) })`"""

BREACH_TITLE = "Track parcels"
BREACH = {TRACK: _TRACK}
