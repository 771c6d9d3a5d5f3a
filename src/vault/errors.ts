import { UserError } from "../core/errors.ts";

/** The Vault gave no answer, or none that concerns the request. Trying later may work. */
export class VaultUnavailable extends UserError {
  override name = "VaultUnavailable";

  constructor(message: string, readonly httpStatus?: number) {
    super(message);
  }
}

/** The Vault understood the request and said no. */
export class VaultRefusal extends UserError {
  override name = "VaultRefusal";
}
