import { GoogleAuth } from "google-auth-library";
import { signInError } from "../errors.ts";

let auth: GoogleAuth | undefined;

export async function token(): Promise<string> {
  try {
    auth ??= new GoogleAuth({ scopes: "https://www.googleapis.com/auth/cloud-platform" });
    return (await auth.getAccessToken()) ?? "";
  } catch (error) {
    // The client caches its credentials, and would never see a new sign-in.
    auth = undefined;
    throw signInError(error, "run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS");
  }
}
