/** The bounds of an action: `perseus-authorized-action/resource-constraints/v1`. */
import * as z from "zod";
import { UserError } from "../../core/errors.ts";
import { validate } from "../../core/validate.ts";

const reference = z.string().trim().min(1).max(5000);

const schema = z.strictObject({
  resource_ref: reference.nullable().default(null),
  merchant_ref: reference.nullable().default(null),
  amount_minor: z.int().min(0).nullable().default(null),
  currency: z.string().trim().regex(/^[a-z]{3}$/i, "expected three letters").toUpperCase()
    .nullable().default(null),
  expires_at: z.iso.datetime({ offset: true })
    .refine((time) => Date.parse(time) > Date.now(), "it has passed").nullable().default(null),
});

export type Constraints = z.output<typeof schema>;

export function parseConstraints(given: unknown): Constraints {
  return validate(schema, given, "Mend the resource constraints");
}

/** The bounds of a payment, which must name all four. The Vault compares its expiry as UTC text. */
export function paymentConstraints(args: Record<string, unknown>): Constraints {
  const fields = ["merchant_ref", "amount_minor", "currency", "expires_at"] as const;
  const constraints = parseConstraints(Object.fromEntries(fields.map((key) => [key, args[key]])));
  const missing = fields.filter((field) => constraints[field] === null);
  if (missing.length > 0) throw new UserError(`A payment needs ${missing.join(", ")}.`);
  const expiry = constraints.expires_at!;
  const utc = expiry.endsWith("Z") ? expiry : new Date(expiry).toISOString().replace(".000", "");
  return { ...constraints, expires_at: utc };
}

/** Throws unless `proposal` names the same things as `bound`, and asks for no more. */
export function assertWithin(proposal: Constraints, bound: Constraints): void {
  const breaches = {
    resource_ref: proposal.resource_ref !== bound.resource_ref,
    merchant_ref: proposal.merchant_ref !== bound.merchant_ref,
    currency: proposal.currency !== bound.currency,
    amount_minor: bound.amount_minor !== null &&
      (proposal.amount_minor ?? Infinity) > bound.amount_minor,
    expires_at: bound.expires_at !== null && proposal.expires_at !== null &&
      Date.parse(proposal.expires_at) > Date.parse(bound.expires_at),
  };
  const field = (Object.keys(breaches) as (keyof Constraints)[]).find((key) => breaches[key]);
  if (field === undefined) return;
  throw new UserError(
    `RESOURCE_CONSTRAINT_MISMATCH: ${field} is ${proposal[field] ?? "not known"}, and the bound ` +
      `is ${bound[field] ?? "not set"}.`,
  );
}
